#pragma once

#include "usher/explain/workloads/template_identity.hpp"
#include "usher/explain/workloads/workload_name.hpp"
#include "usher/model/selector.hpp"

namespace usher::model {

inline constexpr std::size_t max_made_pods = 1'000'000;

/// A number, or a percentage.
struct portion {
  std::int32_t amount = 0;
  bool is_percent = false;

  static portion of(const field& source, portion fallback);
  std::size_t rounded_down(std::size_t total) const { return is_percent ? total * amount / 100 : amount; }
  std::size_t rounded_up(std::size_t total) const {
    return is_percent ? (total * amount + 99) / 100 : amount;
  }
  bool operator==(const portion&) const = default;
};

struct update_strategy {
  enum class method : std::uint8_t { rolling, recreate, on_delete };

  method how = method::rolling;
  portion max_surge;
  portion max_unavailable{1};
  std::size_t partition = 0;
  bool is_paused = false;
};

struct job_state {
  bool is_suspended = false;
  bool is_finished = false;
  bool is_replaced = false; ///< Whoever applies it deletes the old one first, as for a hook.
  bool has_manual_selector = false;
  std::optional<std::size_t> completions;
  std::size_t succeeded = 0;
  std::size_t failed = 0;
  std::optional<std::size_t> backoff_limit; ///< Absent if an eviction may not count towards it.
};

/// What one of the built-in controllers is asked to keep. An object of another kind comes down to some of
/// these, as a JobSet does to Jobs.
struct workload_spec {
  enum class type : std::uint8_t { deployment, replica_set, stateful_set, daemon_set, job };

  document source; ///< It owns what the fields below point into.
  field model;     ///< The pod template.
  type controller = type::replica_set;
  workload_name subject; ///< The object that was written.
  workload_name id;      ///< The controller of the pods, or the Deployment above that.
  template_identity identity;
  label_selector selector;
  std::optional<std::size_t> replicas; ///< A Job's parallelism. Absent if that is left as it is.
  update_strategy strategy;
  job_state job;

  std::size_t first_ordinal = 0;
  bool is_ordered = false;
  std::vector<field> claim_templates;
  std::string update_revision; ///< From its status.

  label_set added_labels;
  std::string_view revision_label; ///< Empty if its pods have none, and likewise below.
  std::string_view index_label;
  /// If set, the pods with one value of `group_label` share a domain of this key, and have it to themselves.
  std::string exclusive_topology;
  std::string_view group_label;
  bool is_group_leader = false; ///< Each pod begins a group, whose label has the pod's name.

  /// What the names of its pods start with.
  std::string pod_prefix() const { return id.role.empty() ? id.name + '-' : id.name + '-' + id.role + '-'; }
};

using spec_ptr = std::shared_ptr<const workload_spec>;

/// For a Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet or Job, whose `spec` may lie
/// within an object of another kind. `source` has to be a kept one. Its identity is not set yet. An
/// input_error has the path.
workload_spec read_spec(const document& source, workload_name id, const field& spec);
/// The same for a template alone.
workload_spec read_template(const document& source, workload_name id, const field& model);

/// A count of pods, which is refused above `max_made_pods`.
std::size_t read_count(const field& count, std::int32_t fallback);
/// Whether its status says that it has succeeded or failed.
bool has_finished(const document& source);

} // namespace usher::model
