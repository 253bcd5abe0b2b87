#include "usher/scheduling/engine/score_pass.hpp"

#include "usher/plugins/runtime/guard.hpp"
#include "usher/scheduling/engine/attempt_likeness.hpp"
#include "usher/scheduling/engine/block_search.hpp"
#include "usher/scheduling/engine/column_sum.hpp"
#include "usher/scheduling/engine/node_classes.hpp"

namespace usher::scheduling {
namespace {

using plugins::node_info;
using plugins::row_id;
using plugins::score_range;
using scorer = plugins::enabled<plugins::score_plugin>;

struct score_rule final : rule {
  score_rule(const scorer& each, const plugins::subject& pod) : plugin(each), who(pod) {}

  const void* identity() const override { return &plugin; }
  plugins::scanner_ptr scanner(plugins::instruction_set set) const override {
    return plugin->score_scanner(who, set);
  }
  void judge(column& target, const node_info& node) const override {
    target.set(node.row, plugin->score(who, node));
  }

  const scorer& plugin;
  plugins::subject who;
};

bool is_valid(score_range scores) {
  return scores.lowest >= 0 && scores.highest <= plugins::max_points;
}

class score_pass {
public:
  score_pass(shard_state& shard, const plugins::profile& profile, const question& asked, answer& reply)
    : shard_(shard), nodes_(shard.nodes()), feasible_(shard.open_rows()), profile_(profile),
      attempt_(*asked.attempt), expected_(asked.expected), wants_scores_(asked.wants_scores), reply_(reply),
      set_(shard.settings().instructions), written_(set_) {
    reply_.own.ranges.resize(attempt_.scores.size());
    reply_.own.surveys.resize(attempt_.scores.size());
    reply_.used = reply_.own;
    judges_.reserve(attempt_.scores.size());
    terms_.reserve(attempt_.scores.size());
  }

  void gather() {
    for (const auto* node : feasible_nodes())
      reply_.candidates.push_back({.node = node->node->name, .last_chosen = node->last_chosen});
    plugins::leaf_values values;
    for (std::size_t index = 0; index < attempt_.scores.size(); ++index) {
      const auto raw = raw_scores(index);
      auto next = reply_.candidates.begin();
      for (plugins::leaf_id leaf = 0; leaf < feasible_.leaves(); ++leaf) {
        if (const auto rows = feasible_.mask(leaf); rows != 0) {
          raw->read(leaf, rows, values);
          plugins::for_each_bit(rows, [&](std::uint32_t i) { (next++)->scores.push_back(values[i]); });
        }
      }
    }
  }

  void pick_best(std::size_t depth) {
    for (std::size_t index = 0; index < attempt_.scores.size(); ++index) {
      const auto raw = raw_scores(index);
      if (wants_scores_)
        raw_.push_back(raw);
      plugin_at(index)->normalizes() == plugins::normalization::by_range ? add_normalized(index, raw)
                                                                         : add_raw(index, raw);
    }
    end_terms();
    reply_.candidates = best_of(feasible_, depth);
    reply_.candidates.front().choices =
      choose_on(profile_, attempt_, nodes_, nodes_.rows()[best_rows_.front()]);
    if (wants_scores_ && reply_.score_error.empty())
      for (std::size_t place = 0; place < best_rows_.size(); ++place)
        reply_.candidates[place].scores = scores_on(best_rows_[place]);
  }

  /// Each class gets half of `depth` or so, unless there are so few that one may have to serve every pod.
  void pick_by_class(std::size_t depth) {
    node_classes classes{nodes_, set_};
    for (const auto* each : all_counts(profile_, attempt_))
      classes.tell_apart_by(*each);
    for (std::size_t index = 0; index < attempt_.scores.size(); ++index) {
      if (!score_counts(profile_, attempt_, attempt_.scores[index]).empty())
        survey(index);
      else if (plugin_at(index)->normalizes() == plugins::normalization::by_range)
        classes.tell_apart_by(*raw_scores(index).source);
      else
        add_raw(index, raw_scores(index));
    }
    const auto all = classes.divide(feasible_);
    end_terms();
    const auto each = all.size() > 2 ? depth / 2 + 1 : depth;
    reply_.classes.reserve(all.size());
    for (const auto& rows : all)
      reply_.classes.push_back({classes.digest_of(reply_.classes.size()), rows.size(), best_of(rows, each)});
  }

private:
  void end_terms() {
    if (!written_.empty())
      terms_.insert(terms_.begin(), {{&written_}, 1, written_.bounds(feasible_.root())});
  }

  std::vector<plugins::candidate> best_of(const plugins::row_set& rows, std::size_t depth) {
    const auto [ranked, leaves_read] = find_best(terms_, rows, plugins::row_order::of(nodes_), depth, set_);
    shard_.note_leaves_read(leaves_read);
    std::vector<plugins::candidate> best;
    best.reserve(ranked.size());
    for (const auto& [row, total] : ranked) {
      const auto& node = nodes_.rows()[row];
      best.push_back({node.node->name, node.last_chosen, total + common_points_});
      if (best_rows_.size() < best_rows_.capacity())
        best_rows_.push_back(row);
    }
    return best;
  }

  /// Normalised. Empty if a plugin fails, as that must not change the decision.
  std::vector<plugins::points> scores_on(row_id row) const {
    std::vector<plugins::points> scores;
    scores.reserve(raw_.size());
    plugins::leaf_values values;
    try {
      for (std::size_t index = 0; index < raw_.size(); ++index) {
        raw_[index]->read(plugins::leaf_of(row), plugins::bit_of(row), values);
        scores.push_back(
          normalized(*plugin_at(index).plugin, values[row % plugins::leaf_rows], reply_.used.ranges[index]));
      }
    } catch (const plugins::plugin_fault&) {
      return {};
    }
    return scores;
  }

  const scorer& plugin_at(std::size_t index) const { return profile_.score[attempt_.scores[index].position]; }

  std::vector<const node_info*> feasible_nodes() const {
    std::vector<const node_info*> nodes;
    nodes.reserve(feasible_.size());
    feasible_.for_each([&](row_id row) { nodes.push_back(&nodes_.rows()[row]); });
    return nodes;
  }

  plugins::subject subject_of(std::size_t index) const {
    return {*attempt_.pod, attempt_.score_notes[plugin_at(index).id], nodes_, reply_.used.surveys[index]};
  }

  void survey(std::size_t index) {
    const auto& plugin = plugin_at(index);
    if (!plugin->surveys())
      return;
    auto& own = reply_.own.surveys[index];
    if (shard_.settings().scans)
      own = plugin->survey_blocks(subject_of(index), feasible_);
    if (own.empty())
      own = plugin->survey(subject_of(index), feasible_nodes());
    reply_.used.surveys[index] = (expected_ ? *expected_ : reply_.own).surveys[index];
  }

  answers raw_scores(std::size_t index) {
    survey(index);
    const auto& judge = judges_.emplace_back(plugin_at(index), subject_of(index));
    const auto& signature = attempt_.scores[index].signature;
    if (!signature || signature->is_volatile || attempt_.is_pinned()) // As for a filter.
      return shard_.answers_of(judge, {});
    if (!judge.plugin->surveys())
      return shard_.answers_of(judge, signature);
    auto with_survey = *signature;
    model::wire::put(with_survey.bytes, judge.who.survey);
    return shard_.answers_of(judge, std::move(with_survey));
  }

  void add_raw(std::size_t index, answers raw) {
    auto range = raw->bounds(feasible_.root());
    if (!is_valid(range))
      range = find_range(*raw.source, feasible_, INT32_MIN, set_);
    const auto weight = plugin_at(index).weight;
    if (!differs(index, range))
      return;
    const bool is_summed =
      raw.written != nullptr && written_.try_to_add(*raw.written, weight, feasible_.root());
    if (!is_summed)
      terms_.insert(terms_.begin() + plain_terms_++, {raw, weight, range});
  }

  void add_normalized(std::size_t index, answers raw) {
    const auto& plugin = plugin_at(index);
    const auto own = reply_.own.ranges[index] =
      find_range(*raw.source, feasible_, plugins::no_score + 1, set_);
    auto& overall = reply_.used.ranges[index] = own;
    if (expected_)
      overall.cover(expected_->ranges[index]);

    auto range =
      raw->bounds(feasible_.root()).lowest == plugins::no_score ? score_range::only(0) : score_range{};
    if (own.lowest <= own.highest)
      for (const auto end : {own.lowest, own.highest})
        range.cover(score_range::only(plugin->normalize(end, overall)));
    if (differs(index, range))
      terms_.emplace_back(raw, plugin.weight, *plugin.plugin, own, overall);
  }

  /// Whether the plugin can tell the feasible rows apart, given a range that covers their normalised scores.
  /// If not, that is dealt with here.
  bool differs(std::size_t index, score_range range) {
    const auto& plugin = plugin_at(index);
    if (!is_valid(range) && reply_.score_error.empty())
      reply_.score_error = plugins::score_out_of_range(profile_.name_of(plugin.id)).message;
    if (range.is_single())
      common_points_ += std::int64_t{plugin.weight} * range.lowest;
    return is_valid(range) && !range.is_single();
  }

  shard_state& shard_;
  const plugins::node_table& nodes_;
  const plugins::row_set& feasible_;
  const plugins::profile& profile_;
  const plugins::attempt& attempt_;
  const std::optional<score_basis>& expected_;
  bool wants_scores_;
  answer& reply_;
  plugins::instruction_set set_;
  column_sum written_;
  std::vector<score_rule> judges_;
  std::vector<answers> raw_;      ///< By position in `attempt::scores`, if it `wants_scores_`.
  std::vector<score_term> terms_; ///< Those that need no normalising come first.
  boost::container::static_vector<row_id, 2> best_rows_;
  std::ptrdiff_t plain_terms_ = 0;
  std::int64_t common_points_ = 0; ///< From the plugins that give every feasible node the same.
};

} // namespace

void run_scores(shard_state& shard, const plugins::profile& profile, const question& asked, answer& reply) {
  if (asked.only_node || asked.attempt->needs_no_scores()) {
    const auto& name = asked.only_node ? *asked.only_node : asked.attempt->only_nodes.value().front();
    reply.candidates.push_back(
      {.node = name,
       .choices = choose_on(profile, *asked.attempt, shard.nodes(), *shard.nodes().find(name))});
    return;
  }
  score_pass pass{shard, profile, asked, reply};
  if (asked.by_class)
    pass.pick_by_class(asked.depth);
  else if (needs_all_scores(profile, *asked.attempt))
    pass.gather();
  else
    pass.pick_best(std::max(asked.depth, asked.attempt->query.best_nodes));
}

} // namespace usher::scheduling
