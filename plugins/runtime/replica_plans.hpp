#pragma once

#include "usher/plugins/runtime/profile.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

namespace usher::plugins {

/// What the `is_reusable` plugins of a profile have found for one replica. It holds for the others until a
/// Node or another object changes.
struct replica_plan {
  /// Of one plugin at one point.
  template <class Result>
  struct step {
    std::optional<Result> result; ///< Absent until it has run, and for a plugin that is not reusable.
    model::hashed<plugins::signature> signature;
    bool has_signature = false; ///< Whether `signature` is known, even if it has no value.
  };

  model::pod_ptr example;
  const plugins::profile* profile = nullptr;
  std::weak_ptr<const plugin> first_plugin;    ///< Another profile may come to have the same address.
  std::vector<step<pre_filter_result>> filter; ///< These two are by plugin_id.
  std::vector<step<pre_score_result>> score;
};

/// The plans for the kinds of pod that have lately been seen twice.
class replica_plans final : public table_index {
public:
  /// Null for a pod that is not known to have replicas. It is valid until the next call or change.
  replica_plan* plan_for(const profile& profile, const model::pod_ptr& pod);

  void node_changed(const node_info& /*row*/, const model::node* /*before*/) override { is_outdated_ = true; }
  void object_changed(const object_change& what) override;

private:
  static constexpr std::size_t most_plans = 1024;
  static constexpr std::size_t most_seen = 4 * most_plans;

  /// Both are by a hash of what tells most workloads apart.
  boost::unordered_flat_map<std::uint64_t, replica_plan> plans_;
  boost::unordered_flat_set<std::uint64_t> seen_;
  bool is_outdated_ = false;
};

} // namespace usher::plugins
