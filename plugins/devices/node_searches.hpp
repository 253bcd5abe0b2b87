#pragma once

#include "usher/plugins/devices/claim_plan.hpp"
#include "usher/plugins/devices/search_allowance.hpp"
#include "usher/plugins/devices/search_memory.hpp"

namespace usher::plugins {

/// Runs the searches for devices on the nodes of one table, and keeps what they have in common: the compiled
/// selectors, for each attempt its time and its verdicts, and between attempts the progress of slow searches.
/// Each plan has to be one that `needs_devices`.
///
/// Each node has the plan's whole time-out, as in kube-scheduler, but an attempt has only its allowance. A
/// node that it cannot finish is `not_searched_yet`, and later attempts go on where it has stopped.
class node_searches final : public table_index {
public:
  /// Nodes that have no pools of their own, and reach the same shared ones, take one search between them.
  verdict judge(const claim_plan& plan, const node_info& node);
  /// For each request that has choices, the position of the one that is met. None if there is no solution.
  std::vector<std::size_t> choices(const claim_plan& plan, const node_info& node);
  /// For a node that has passed, even if the attempt's time has run out since. None if it fails all the same.
  /// It takes the `preferred` devices first, if that is quick and meets the same entries of `firstAvailable`.
  std::vector<model::allocation> allocations(const claim_plan& plan, const node_info& node,
                                             std::span<const model::device* const> preferred = {});

  void use_clock(model::clock now) { now_ = std::move(now); }
  const search_memory& memory() const { return memory_; }

  void node_changed(const node_info& row, const model::node* /*before*/) override {
    rows_ = std::max<std::size_t>(rows_, row.row + 1);
  }

private:
  void turn_to(const claim_plan& plan);
  /// It stays valid until the next plan.
  const device_order& order_on(const claim_plan& plan, const model::node& node);
  verdict judge_alone(const claim_plan& plan, const node_info& node, const std::string& place);
  device_solution recall_or_search(const claim_plan& plan, const node_info& node, inventory& amounts,
                                   model::duration limit);
  std::uint64_t state_of(const claim_plan& plan, const node_info& node);

  model::clock now_ = std::chrono::steady_clock::now;
  std::size_t rows_ = 0;
  selector_cache selectors_;
  search_memory memory_;

  std::uint64_t attempt_ = 0;
  search_allowance allowance_;
  search_progress* progress_ = nullptr; ///< Null while the searches for this demand have been quick.
  std::optional<std::size_t> shared_state_;
  std::unordered_map<std::vector<bool>, verdict> verdicts_;    ///< By what a node lacks and reaches.
  std::unordered_map<std::vector<bool>, device_order> orders_; ///< By the resources that a node lacks.
};

} // namespace usher::plugins
