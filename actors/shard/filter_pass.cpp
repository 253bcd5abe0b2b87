#include "usher/actors/shard/filter_pass.hpp"

#include "usher/actors/shard/combine.hpp"
#include "usher/actors/shard/row_order.hpp"

#include <algorithm>
#include <array>

namespace usher::actors {
namespace {

using plugins::node_info;
using plugins::verdict;

constexpr std::size_t first_verdict = column::rejected + 1;
constexpr std::size_t cell_values = 256;

struct filter_rule {
  static constexpr std::size_t cell_bytes = 1;

  const plugins::enabled<plugins::filter_plugin>& plugin;
  plugins::subject who;
  plugins::instruction_set instructions;

  const void* identity() const { return &plugin; }
  void resize(column& target) const { target.cells.resize(who.nodes.rows().size()); }
  bool scan(column& target) const { return plugin->filter_scan(who, instructions, target.cells); }

  void judge(column& target, const node_info& node) const {
    auto answer = plugin->filter(who, node);
    if (answer.passed()) {
      target.cells[node.row] = column::passed;
      return;
    }
    target.has_errors |= answer.is_error();
    const auto cell = first_verdict + (std::ranges::find(target.verdicts, answer) - target.verdicts.begin());
    target.cells[node.row] = cell < cell_values ? static_cast<std::uint8_t>(cell) : column::rejected;
    if (cell < cell_values && cell - first_verdict == target.verdicts.size())
      target.verdicts.push_back(std::move(answer));
  }
};

class filter_pass {
public:
  filter_pass(workbench& bench, const plugins::profile& rules, const plugins::attempt& plan)
    : bench_(bench), rules_(rules), plan_(plan) {}

  void start(const std::optional<std::string>& only_node) {
    const auto open = [&](const std::string& name) {
      if (const auto* node = bench_.nodes.find(name); node != nullptr && (!only_node || name == *only_node)) {
        bench_.marks[node->row] = 0;
        ++judged_;
      }
    };
    if (plan_.only_nodes || only_node)
      bench_.marks.assign(bench_.nodes.rows().size(), row_order::left_out);
    if (plan_.only_nodes) {
      std::ranges::for_each(*plan_.only_nodes, open);
    } else if (only_node) {
      open(*only_node);
    } else {
      bench_.marks = bench_.nodes.index<row_order>().first_marks();
      judged_ = bench_.nodes.node_count();
    }
  }

  /// Returns the error that ends the attempt, if there is one.
  std::string run() {
    stages_.reserve(plan_.filters.size());
    for (const auto& active : plan_.filters) {
      const auto& plugin = rules_.filter[active.position];
      const filter_rule rule{
        plugin, {*plan_.pod, plan_.filter_notes[plugin.id], bench_.nodes}, bench_.settings.instructions};
      auto& answers = bench_.column_for(rule, active.signature ? &*active.signature : nullptr);
      stages_.push_back({rule, answers});
      const auto mark = static_cast<std::uint8_t>(stages_.size());
      combine::mark_rejected(rule.instructions, bench_.marks, answers.cells, mark);
      if (!answers.has_errors)
        continue;
      for (const auto& node : bench_.nodes.rows())
        if (bench_.marks[node.row] == mark && verdict_on(node).is_error())
          return plugins::filter_error(rules_.name_of(plugin.id), verdict_on(node));
    }
    return {};
  }

  plugins::diagnosis diagnose() {
    plugins::diagnosis result;
    if (plan_.only_nodes)
      result.count(narrowing_verdict(rules_, plan_), plan_.narrowed_by, bench_.nodes.node_count() - judged_);

    std::vector<std::array<std::uint32_t, cell_values>> counts(stages_.size());
    std::vector<const node_info*> curable;
    const auto rows = bench_.nodes.rows();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (bench_.marks[row] == row_order::left_out)
        continue;
      const std::size_t at = bench_.marks[row] - 1;
      const auto& [rule, answers] = stages_[at];
      if (answers.cells[row] == column::rejected)
        rule.judge(answers, rows[row]);
      if (answers.cells[row] == column::rejected) // The column has run out of numbers for verdicts.
        result.count(verdict_on(rows[row]), plugins::just(rule.plugin.id), 1);
      ++counts[at][answers.cells[row]];
      if (!rules_.post_filter.empty() && verdict_on(rows[row]).code == plugins::code::unschedulable)
        curable.push_back(&rows[row]);
    }
    for (std::size_t at = 0; at < stages_.size(); ++at)
      for (auto cell = first_verdict; const auto& each : stages_[at].answers.verdicts)
        result.count(each, plugins::just(stages_[at].rule.plugin.id), counts[at][cell++]);
    result.findings = search_nodes(rules_, plan_, bench_.nodes, curable);
    return result;
  }

private:
  struct stage {
    filter_rule rule;
    column& answers;
  };

  /// For a rejected node. The result is valid until the next call.
  const verdict& verdict_on(const node_info& node) {
    const auto& [rule, answers] = stages_[bench_.marks[node.row] - 1];
    const auto cell = answers.cells[node.row];
    return cell >= first_verdict ? answers.verdicts[cell - first_verdict]
                                 : unnumbered_ = rule.plugin->filter(rule.who, node);
  }

  workbench& bench_;
  const plugins::profile& rules_;
  const plugins::attempt& plan_;
  std::vector<stage> stages_;
  std::size_t judged_ = 0;
  verdict unnumbered_;
};

/// PreFilter's verdict stands for every node.
plugins::diagnosis diagnose_refusal(const plugins::node_table& nodes, const plugins::profile& rules,
                                    const plugins::attempt& plan) {
  plugins::diagnosis result;
  result.count(plan.refusal, plan.refused_by, nodes.node_count());
  std::vector<const node_info*> curable;
  if (plan.refusal.code == plugins::code::unschedulable)
    for (const auto& row : nodes.rows())
      if (row.node)
        curable.push_back(&row);
  result.findings = search_nodes(rules, plan, nodes, curable);
  return result;
}

} // namespace

void run_filters(workbench& bench, const plugins::profile& rules, const messages::question& asked,
                 messages::answer& reply) {
  const auto& plan = *asked.plan;
  if (!plan.refusal.passed()) {
    if (plan.refusal.is_error())
      reply.filter_error = plan.refusal.message();
    else if (asked.diagnose)
      reply.diagnosis = diagnose_refusal(bench.nodes, rules, plan);
    return;
  }
  filter_pass pass{bench, rules, plan};
  pass.start(asked.only_node);
  reply.filter_error = pass.run();
  if (!reply.filter_error.empty())
    return;
  reply.feasible = combine::count_feasible(bench.settings.instructions, bench.marks);
  if (reply.feasible == 0 && asked.diagnose)
    reply.diagnosis = pass.diagnose();
}

} // namespace usher::actors
