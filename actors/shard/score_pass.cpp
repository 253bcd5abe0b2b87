#include "usher/actors/shard/score_pass.hpp"

#include "usher/actors/shard/combine.hpp"
#include "usher/actors/shard/row_order.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

using plugins::node_info;
using plugins::normalization;
using plugins::points;
using plugins::score_range;
using scorer = plugins::enabled<plugins::score_plugin>;

struct score_rule {
  static constexpr std::size_t cell_bytes = sizeof(points);

  const scorer& plugin;
  plugins::subject who;
  plugins::instruction_set instructions;

  const void* identity() const { return &plugin; }
  void resize(column& target) const { target.raw.resize(who.nodes.rows().size()); }
  bool scan(column& target) const { return plugin->score_scan(who, instructions, target.raw); }
  void judge(column& target, const node_info& node) const { target.raw[node.row] = plugin->score(who, node); }
};

class score_pass {
public:
  score_pass(workbench& bench, const plugins::profile& rules, const messages::question& asked,
             messages::answer& reply)
    : bench_(bench), rules_(rules), plan_(*asked.plan), expected_(asked.expected), reply_(reply),
      set_(bench.settings.instructions) {
    reply_.own.ranges.resize(plan_.scores.size());
    reply_.own.surveys.resize(plan_.scores.size());
    reply_.used = reply_.own;
  }

  void gather() {
    const auto nodes = feasible_nodes();
    for (const auto* node : nodes)
      reply_.candidates.push_back({.node = node->node->name, .last_chosen = node->last_chosen});
    for (std::size_t stage = 0; stage < plan_.scores.size(); ++stage) {
      const auto raw = raw_scores(stage);
      for (std::size_t i = 0; i < nodes.size(); ++i)
        reply_.candidates[i].scores.push_back(raw[nodes[i]->row]);
    }
  }

  void pick_best() {
    bench_.totals.resize(bench_.marks.size());
    combine::start_totals(set_, bench_.marks, bench_.totals);
    for (std::size_t stage = 0; stage < plan_.scores.size(); ++stage)
      add_to_totals(stage);
    const auto rows = bench_.nodes.rows();
    const auto row = combine::best_row(set_, bench_.totals, bench_.nodes.index<row_order>().turns(rows));
    reply_.candidates.push_back({.node = rows[row].node->name,
                                 .last_chosen = rows[row].last_chosen,
                                 .total = bench_.totals[row] + common_points_,
                                 .choices = choose_on(rules_, plan_, bench_.nodes, rows[row])});
  }

private:
  const scorer& plugin_at(std::size_t stage) const { return rules_.score[plan_.scores[stage].position]; }

  std::vector<const node_info*> feasible_nodes() const {
    std::vector<const node_info*> nodes;
    nodes.reserve(reply_.feasible);
    const auto rows = bench_.nodes.rows();
    for (std::size_t row = 0; row < rows.size(); ++row)
      if (bench_.marks[row] == 0)
        nodes.push_back(&rows[row]);
    return nodes;
  }

  std::span<const points> raw_scores(std::size_t stage) {
    const auto& plugin = plugin_at(stage);
    auto& survey = reply_.used.surveys[stage];
    const score_rule rule{plugin, {*plan_.pod, plan_.score_notes[plugin.id], bench_.nodes, survey}, set_};
    const auto& signature = plan_.scores[stage].signature;
    if (!plugin->surveys())
      return bench_.column_for(rule, signature ? &*signature : nullptr).raw;

    reply_.own.surveys[stage] = plugin->survey(rule.who, feasible_nodes());
    survey = (expected_ ? *expected_ : reply_.own).surveys[stage];
    if (!signature)
      return bench_.column_for(rule, nullptr).raw;
    const plugins::signature with_survey{model::wire::encode(signature->bytes, survey),
                                         signature->reads_pods};
    return bench_.column_for(rule, &with_survey).raw;
  }

  void add_to_totals(std::size_t stage) {
    const auto& plugin = plugin_at(stage);
    auto scores = raw_scores(stage);
    auto range = combine::range_of(set_, bench_.marks, scores);
    if (plugin->normalizes() == normalization::by_range) {
      const bool has_unscored = range.lowest == plugins::no_score;
      if (has_unscored)
        range = combine::range_of(set_, bench_.marks, scores, plugins::no_score + 1);
      auto& overall = reply_.used.ranges[stage] = reply_.own.ranges[stage] = range;
      if (expected_)
        overall.cover(expected_->ranges[stage]);
      if (range.lowest == range.highest && !has_unscored) {
        range.lowest = range.highest = plugin->normalize(range.lowest, overall);
      } else {
        scores = normalize(plugin, scores, range, overall);
        range = combine::range_of(set_, bench_.marks, scores);
      }
    }

    if (range.lowest < 0 || range.highest > plugins::max_points) {
      if (reply_.score_error.empty())
        reply_.score_error = plugins::score_out_of_range(rules_.name_of(plugin.id)).message;
    } else if (range.lowest == range.highest) {
      common_points_ += std::int64_t{plugin.weight} * range.lowest;
    } else {
      combine::add_scores(set_, bench_.marks, scores, plugin.weight, bench_.totals);
    }
  }

  /// Raw scores mostly take few values, and then the plugin is asked once for each value, not for each node.
  std::span<const points> normalize(const scorer& plugin, std::span<const points> raw, score_range own,
                                    score_range overall) {
    std::vector<points> by_value;
    if (const auto width = std::int64_t{own.highest} - own.lowest; std::cmp_less(width, reply_.feasible))
      for (points offset = 0; offset <= width; ++offset)
        by_value.push_back(plugin->normalize(own.lowest + offset, overall));
    bench_.normalized.resize(raw.size());
    for (std::size_t row = 0; row < raw.size(); ++row)
      if (bench_.marks[row] == 0)
        bench_.normalized[row] = raw[row] == plugins::no_score ? 0
                                 : by_value.empty()            ? plugin->normalize(raw[row], overall)
                                                               : by_value[raw[row] - own.lowest];
    return bench_.normalized;
  }

  workbench& bench_;
  const plugins::profile& rules_;
  const plugins::attempt& plan_;
  const std::optional<messages::score_basis>& expected_;
  messages::answer& reply_;
  plugins::instruction_set set_;
  std::int64_t common_points_ = 0; ///< From the plugins that give every feasible node the same.
};

} // namespace

void run_scores(workbench& bench, const plugins::profile& rules, const messages::question& asked,
                messages::answer& reply) {
  if (asked.only_node) { // It wins unscored.
    reply.candidates.push_back(
      {.node = *asked.only_node,
       .choices = choose_on(rules, *asked.plan, bench.nodes, *bench.nodes.find(*asked.only_node))});
    return;
  }
  score_pass pass{bench, rules, asked, reply};
  if (needs_all_scores(rules, *asked.plan))
    pass.gather();
  else
    pass.pick_best();
}

} // namespace usher::actors
