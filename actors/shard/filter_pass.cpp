#include "usher/actors/shard/filter_pass.hpp"

#include "usher/actors/shard/combine.hpp"
#include "usher/actors/shard/row_order.hpp"
#include "usher/plugins/framework/nominee_rows.hpp"

#include <algorithm>
#include <array>

namespace usher::actors {
namespace {

using plugins::filter_outcome;
using plugins::node_info;
using plugins::nominee_rows;
namespace filter_cell = plugins::filter_cell;

constexpr std::size_t cell_values = 256;

/// One filter, or else all of them with the nominees of each node on it.
struct filter_rule {
  static constexpr std::size_t cell_bytes = 1;

  const workbench& bench;
  const plugins::profile& rules;
  const plugins::attempt& plan;
  const plugins::enabled<plugins::filter_plugin>* plugin;
  bool has_signature;

  const void* identity() const { return plugin; }
  void resize(column& target) const { target.cells.resize(bench.nodes.rows().size()); }
  plugins::subject who() const { return {*plan.pod, plan.filter_notes[plugin->id], bench.nodes}; }

  filter_outcome ask(const node_info& node) const {
    return plugin != nullptr ? filter_outcome{(*plugin)->filter(who(), node), plugin->id}
                             : filter_with_nominees(rules, plan, bench.nodes, node);
  }

  bool scan(column& target) const {
    if (plugin != nullptr)
      return (*plugin)->filter_scan(who(), bench.settings.instructions, target.cells);
    std::ranges::fill(target.cells, filter_cell::passed);
    for (const auto row : bench.nodes.index<nominee_rows>().all())
      if (has_signature || bench.marks[row] == 0)
        judge(target, bench.nodes.rows()[row]);
    return true;
  }

  void judge(column& target, const node_info& node) const {
    auto answer = ask(node);
    if (answer.verdict.passed()) {
      target.cells[node.row] = filter_cell::passed;
      return;
    }
    auto& known = target.outcomes;
    target.has_errors |= answer.verdict.is_error();
    const auto cell = column::first_outcome + (std::ranges::find(known, answer) - known.begin());
    target.cells[node.row] = cell < cell_values ? static_cast<std::uint8_t>(cell) : filter_cell::rejected;
    if (cell < cell_values && cell - column::first_outcome == known.size())
      known.push_back(std::move(answer));
  }
};

class filter_pass {
public:
  filter_pass(workbench& bench, const plugins::profile& rules, const plugins::attempt& plan)
    : bench_(bench), rules_(rules), plan_(plan) {}

  void start(const std::optional<std::string>& only_node) {
    bench_.open_rows = 0;
    const auto open = [&](const std::string& name) {
      if (const auto* node = bench_.nodes.find(name); node != nullptr && (!only_node || name == *only_node)) {
        bench_.marks[node->row] = 0;
        ++bench_.open_rows;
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
      bench_.open_rows = bench_.nodes.node_count();
    }
  }

  /// Returns the error that ends the attempt, if there is one.
  std::string run() {
    std::string error;
    stages_.reserve(plan_.filters.size() + 1);
    if (!bench_.nodes.index<nominee_rows>().all().empty()) {
      // A pod does not make way for itself, so one that is nominated has answers of its own.
      const auto signature = plan_.pod->nominated_node.empty() ? joint_filter_signature(plan_) : std::nullopt;
      error = run_stage(nullptr, signature);
    }
    for (const auto& active : plan_.filters)
      if (error.empty())
        error = run_stage(&rules_.filter[active.position], active.signature);
    return error;
  }

  plugins::diagnosis diagnose() {
    struct rejected_alike {
      filter_outcome outcome;
      std::uint64_t nodes = 0;
    };
    std::vector<rejected_alike> groups(1);
    std::vector<std::array<std::uint32_t, cell_values>> group_of_cell(stages_.size());
    std::vector<const node_info*> curable;
    const auto rows = bench_.nodes.rows();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (bench_.marks[row] == row_order::left_out)
        continue;
      const std::size_t at = bench_.marks[row] - 1;
      const auto& [rule, answers] = stages_[at];
      if (answers.cells[row] == filter_cell::rejected)
        rule.judge(answers, rows[row]);
      auto& group = group_of_cell[at][answers.cells[row]];
      if (group == 0 || answers.cells[row] == filter_cell::rejected) { // The column may be out of numbers.
        group = static_cast<std::uint32_t>(groups.size());
        groups.push_back({outcome_on(rows[row])});
      }
      ++groups[group].nodes;
      if (groups[group].outcome.verdict.code == plugins::code::unschedulable)
        curable.push_back(&rows[row]);
    }

    plugins::diagnosis result;
    if (plan_.only_nodes)
      result.count(narrowing_verdict(rules_, plan_), plan_.narrowed_by,
                   bench_.nodes.node_count() - bench_.open_rows);
    for (const auto& [outcome, nodes] : groups)
      result.count(outcome.verdict, plugins::just(outcome.plugin), nodes);
    result.findings = search_nodes(rules_, plan_, bench_.nodes, curable);
    return result;
  }

private:
  struct stage {
    filter_rule rule;
    column& answers;
  };

  std::string run_stage(const plugins::enabled<plugins::filter_plugin>* plugin,
                        const std::optional<plugins::signature>& signature) {
    const filter_rule rule{bench_, rules_, plan_, plugin, signature.has_value()};
    auto& answers = bench_.column_for(rule, signature ? &*signature : nullptr);
    stages_.push_back({rule, answers});
    const auto mark = static_cast<std::uint8_t>(stages_.size());
    combine::mark_rejected(bench_.settings.instructions, bench_.marks, answers.cells, mark);
    if (!answers.has_errors)
      return {};
    for (const auto& node : bench_.nodes.rows())
      if (bench_.marks[node.row] == mark)
        if (const auto [verdict, by] = outcome_on(node); verdict.is_error())
          return plugins::filter_error(rules_.name_of(by), verdict);
    return {};
  }

  /// For a rejected node.
  filter_outcome outcome_on(const node_info& node) const {
    const auto& [rule, answers] = stages_[bench_.marks[node.row] - 1];
    const auto cell = answers.cells[node.row];
    return cell >= column::first_outcome ? answers.outcomes[cell - column::first_outcome] : rule.ask(node);
  }

  workbench& bench_;
  const plugins::profile& rules_;
  const plugins::attempt& plan_;
  std::vector<stage> stages_;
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
  bench.open_rows = reply.feasible;
}

} // namespace usher::actors
