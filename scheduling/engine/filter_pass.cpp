#include "usher/scheduling/engine/filter_pass.hpp"

#include "usher/plugins/indexes/nominee_rows.hpp"
#include "usher/scheduling/engine/attempt_likeness.hpp"
#include "usher/scheduling/engine/leaf_loops.hpp"

namespace usher::scheduling {
namespace {

using plugins::block;
using plugins::filter_outcome;
using plugins::leaf_rows;
using plugins::node_info;
using plugins::nominee_rows;
using plugins::points;
using plugins::row_id;
using plugins::row_set;
namespace filter_cell = plugins::filter_cell;

/// One step of filtering. A cell of its column stands for a stored verdict, for as long as there are numbers
/// left.
class filter_rule : public rule {
public:
  virtual filter_outcome ask(const node_info& node) const = 0;

  void judge(column& target, const node_info& node) const override {
    auto answer = ask(node);
    if (answer.verdict.passed()) {
      target.set(node.row, filter_cell::passed);
      return;
    }
    if (answer.verdict.is_fleeting)
      target.current_to.reset();
    auto& known = target.outcomes;
    target.has_errors |= answer.verdict.is_error();
    const auto position = static_cast<std::size_t>(std::ranges::find(known, answer) - known.begin());
    const auto cell = column::first_outcome + position;
    target.set(node.row, cell < column::cell_values ? static_cast<points>(cell) : filter_cell::rejected);
    if (cell < column::cell_values && position == known.size())
      known.push_back(std::move(answer));
  }

  /// For a node that has been given this cell.
  filter_outcome outcome_of(points cell, const node_info& node) const {
    return std::cmp_less(cell, column::first_outcome) ? ask(node)
                                                      : cells.written->outcomes[cell - column::first_outcome];
  }

  answers cells;
};

class plugin_rule final : public filter_rule {
public:
  plugin_rule(const plugins::enabled<plugins::filter_plugin>& plugin, const plugins::attempt& attempt,
              const plugins::node_table& nodes)
    : plugin_(plugin), who_{*attempt.pod, attempt.filter_notes[plugin.id], nodes} {}

  const void* identity() const override { return &plugin_; }
  plugins::scanner_ptr scanner(plugins::instruction_set set) const override {
    return plugin_->filter_scanner(who_, set);
  }
  filter_outcome ask(const node_info& node) const override {
    return {plugin_->filter(who_, node), plugin_.id};
  }

private:
  const plugins::enabled<plugins::filter_plugin>& plugin_;
  plugins::subject who_;
};

/// All the filters, with the nominees of each node on it.
class nominee_rule final : public filter_rule {
public:
  nominee_rule(const plugins::profile& profile, const plugins::attempt& attempt,
               const plugins::node_table& nodes)
    : profile_(profile), attempt_(attempt), nodes_(nodes) {}

  const void* identity() const override { return nullptr; }
  plugins::scanner_ptr scanner(plugins::instruction_set /*set*/) const override { return nullptr; }
  filter_outcome ask(const node_info& node) const override {
    return filter_with_nominees(profile_, attempt_, nodes_, node);
  }

  void judge_all(column& target, const plugins::node_table& nodes, const row_set& rows) const override {
    for (const auto row : nodes.index<nominee_rows>().all())
      if (rows.contains(row))
        judge(target, nodes.rows()[row]);
  }

private:
  const plugins::profile& profile_;
  const plugins::attempt& attempt_;
  const plugins::node_table& nodes_;
};

/// Counts the nodes that one step rejects, and asks why only once for all that have the same cell.
class rejection_tally {
public:
  rejection_tally(const filter_rule& step, const shard_state& shard,
                  std::vector<const node_info*>& resolvable)
    : step_(step), open_(shard.open_rows()), rows_(shard.nodes().rows()), resolvable_(resolvable) {}

  void add_to(plugins::diagnosis& result) {
    open_.descend(open_.root(), [this](block rows) { return enter(rows); });
    for (const auto& [outcome, nodes] : groups_)
      result.count(outcome.verdict, plugins::just(outcome.plugin), nodes);
  }

private:
  struct group {
    filter_outcome outcome;
    std::uint64_t nodes = 0;

    bool is_curable() const { return outcome.verdict.code == plugins::code::unschedulable; }
  };

  bool enter(block rows) {
    const auto range = step_.cells->bounds(rows);
    if (range.highest == filter_cell::passed)
      return false;
    if (range.is_single() && range.lowest != filter_cell::rejected) {
      auto& alike = group_of(range.lowest, open_.first_in(rows));
      alike.nodes += open_.count(rows);
      if (alike.is_curable())
        open_.for_each_in(rows, [&](row_id row) { resolvable_.push_back(&rows_[row]); });
      return false;
    }
    if (rows.is_leaf())
      count_rows(rows);
    return true;
  }

  void count_rows(block leaf) {
    plugins::leaf_values cells;
    step_.cells->read(leaf.index, open_.mask(leaf.index), cells);
    open_.for_each_in(leaf, [&](row_id row) {
      if (cells[row % leaf_rows] == filter_cell::passed)
        return;
      auto& alike = group_of(cells[row % leaf_rows], row);
      ++alike.nodes;
      if (alike.is_curable())
        resolvable_.push_back(&rows_[row]);
    });
  }

  group& group_of(points cell, row_id example) {
    if (group_of_cell_[cell] == 0 || cell == filter_cell::rejected) {
      groups_.push_back({step_.outcome_of(cell, rows_[example])});
      group_of_cell_[cell] = static_cast<std::uint32_t>(groups_.size());
    }
    return groups_[group_of_cell_[cell] - 1];
  }

  const filter_rule& step_;
  const row_set& open_;
  std::span<const node_info> rows_;
  std::vector<const node_info*>& resolvable_;
  std::vector<group> groups_;
  std::array<std::uint32_t, column::cell_values> group_of_cell_{}; ///< One more than a position in `groups_`.
};

class filter_pass {
public:
  filter_pass(shard_state& shard, const plugins::profile& profile, const question& asked)
    : shard_(shard), nodes_(shard.nodes()), profile_(profile), attempt_(*asked.attempt),
      is_by_class_(asked.by_class) {}

  /// Returns the error that ends the attempt, if there is one.
  std::string run() {
    open();
    if (!nodes_.index<nominee_rows>().all().empty()) {
      // A pod does not make way for itself, so one that is nominated has answers of its own.
      const auto joint =
        attempt_.pod->nominated_node.empty() ? joint_filter_signature(attempt_) : std::nullopt;
      run_step(with_nominees_.emplace(profile_, attempt_, nodes_),
               joint ? model::hashed<plugins::signature>{*joint} : model::hashed<plugins::signature>{});
    }
    steps_.reserve(attempt_.filters.size());
    for (const auto& each : attempt_.filters)
      if (error_.empty() && shard_.open_rows().size() > 0 &&
          !(is_by_class_ && !filter_counts(profile_, attempt_, each).empty()))
        run_step(steps_.emplace_back(profile_.filter[each.position], attempt_, nodes_), each.signature);
    return error_;
  }

  /// Goes through the steps of `run` again, this time counting.
  plugins::diagnosis diagnose() {
    open();
    plugins::diagnosis result;
    if (attempt_.only_nodes)
      result.count(narrowing_verdict(profile_, attempt_), attempt_.narrowed_by,
                   nodes_.node_count() - shard_.open_rows().size());
    std::vector<const node_info*> resolvable;
    const auto count = [&](const filter_rule& step) {
      rejection_tally{step, shard_, resolvable}.add_to(result);
      close_rejected(step);
    };
    if (profile_.runs_all_filters) {
      count_fully(result, resolvable);
    } else {
      if (with_nominees_)
        count(*with_nominees_);
      std::ranges::for_each(steps_, count);
    }
    result.findings = search_nodes(profile_, attempt_, nodes_, resolvable);
    return result;
  }

private:
  void count_fully(plugins::diagnosis& result, std::vector<const node_info*>& resolvable) const {
    shard_.open_rows().for_each([&](row_id row) {
      const auto [verdict, rejectors] = filter_fully(profile_, attempt_, nodes_, nodes_.rows()[row]);
      result.count(verdict, rejectors, 1);
      if (verdict.code == plugins::code::unschedulable)
        resolvable.push_back(&nodes_.rows()[row]);
    });
  }

  void open() {
    shard_.open_all();
    if (!attempt_.only_nodes)
      return;
    auto& rows = shard_.narrow() = row_set{nodes_.present().leaves()};
    for (const auto& name : *attempt_.only_nodes)
      if (const auto* node = nodes_.find(name))
        rows.insert(node->row);
  }

  void run_step(filter_rule& step, const model::hashed<plugins::signature>& signature) {
    // Answers are remembered for every node, which a pod that names its own would not repay.
    step.cells = attempt_.is_pinned() ? shard_.answers_of(step, {}) : shard_.answers_of(step, signature);
    if (step.cells.written != nullptr && step.cells.written->has_errors)
      find_error(step);
    close_rejected(step);
  }

  void close_rejected(const filter_rule& step) {
    const auto root = nodes_.present().root();
    if (shard_.open_rows().size() == 0 || step.cells->bounds(root).highest == filter_cell::passed)
      return;
    auto& open = shard_.narrow();
    plugins::leaf_values cells{};
    open.descend(root, [&](block rows) {
      const auto range = step.cells->bounds(rows);
      if (range.lowest != filter_cell::passed) {
        open.erase(rows);
        return false;
      }
      if (range.highest != filter_cell::passed && rows.is_leaf()) {
        step.cells->read(rows.index, open.mask(rows.index), cells);
        open.erase(rows.index, nonzero_rows(shard_.settings().instructions, cells));
      }
      return range.highest != filter_cell::passed;
    });
  }

  void find_error(const filter_rule& step) {
    plugins::leaf_values cells;
    shard_.open_rows().for_each([&](row_id row) {
      step.cells->read(plugins::leaf_of(row), plugins::bit_of(row), cells);
      if (const auto cell = cells[row % leaf_rows]; cell != filter_cell::passed && error_.empty())
        if (const auto [verdict, by] = step.outcome_of(cell, nodes_.rows()[row]); verdict.is_error())
          error_ = plugins::filter_error(profile_.name_of(by), verdict);
    });
  }

  shard_state& shard_;
  const plugins::node_table& nodes_;
  const plugins::profile& profile_;
  const plugins::attempt& attempt_;
  bool is_by_class_; ///< Then the filters that count pods are left to the coordinator.
  std::optional<nominee_rule> with_nominees_;
  std::vector<plugin_rule> steps_;
  std::string error_;
};

void filter_only_node(const plugins::node_table& nodes, const plugins::profile& profile,
                      const plugins::attempt& attempt, const std::string& name, answer& reply) {
  const auto* node = nodes.find(name);
  if (node == nullptr || (attempt.only_nodes && !std::ranges::binary_search(*attempt.only_nodes, name)))
    return;
  const auto [verdict, by] = filter_node(profile, attempt, nodes, *node);
  reply.feasible = verdict.passed() ? 1 : 0;
  if (verdict.is_error())
    reply.filter_error = plugins::filter_error(profile.name_of(by), verdict);
}

/// PreFilter's verdict stands for every node.
plugins::diagnosis diagnose_refusal(const plugins::node_table& nodes, const plugins::profile& profile,
                                    const plugins::attempt& attempt) {
  plugins::diagnosis result;
  result.count(attempt.refusal, attempt.refused_by, nodes.node_count());
  std::vector<const node_info*> resolvable;
  if (attempt.refusal.code == plugins::code::unschedulable)
    nodes.present().for_each([&](row_id row) { resolvable.push_back(&nodes.rows()[row]); });
  result.findings = search_nodes(profile, attempt, nodes, resolvable);
  return result;
}

} // namespace

void run_filters(shard_state& shard, const plugins::profile& profile, const question& asked, answer& reply) {
  const auto& attempt = *asked.attempt;
  if (!attempt.refusal.passed()) {
    if (attempt.refusal.is_error())
      reply.filter_error = attempt.refusal.message();
    else if (asked.diagnose)
      reply.diagnosis = diagnose_refusal(shard.nodes(), profile, attempt);
    return;
  }
  if (asked.only_node) {
    filter_only_node(shard.nodes(), profile, attempt, *asked.only_node, reply);
    return;
  }
  filter_pass pass{shard, profile, asked};
  reply.filter_error = pass.run();
  if (!reply.filter_error.empty())
    return;
  reply.feasible = shard.open_rows().size();
  if (reply.feasible == 0 && asked.diagnose)
    reply.diagnosis = pass.diagnose();
}

} // namespace usher::scheduling
