#pragma once

#include "usher/model/base/time.hpp"
#include "usher/model/objects/amendment.hpp"
#include "usher/model/stored_moves.hpp"

#include <variant>

/// Changes to the cluster, as values. Sending one twice does no harm.
namespace usher::model {

/// Applies only to the pod with this uid.
struct bind_pod {
  pod_ptr pod;
  std::string node;
};

/// Changes nothing. It succeeds if a consistent read shows that the pod has no node.
struct confirm_unbound {
  pod_ptr pod;
};

/// Sets `PodScheduled` to False. Applies only to this version of the pod, so it cannot undo a binding.
struct mark_unscheduled {
  pod_ptr pod;
  scheduling_failure failure; ///< With no reason, only the nomination is written.
  std::string nominated_node;
  timestamp when;
};

/// Sets `DisruptionTarget` to True. Applies only to the pod with this uid.
struct mark_preempted {
  pod_ptr pod;
  pod_ptr by;
  timestamp when;
  std::string cause; ///< For the message. By default it is that of a pod of higher priority.
};

/// Deletes the pod with this uid, after its own grace period.
struct delete_preempted {
  pod_ptr pod;
  pod_ptr by;
};

/// Changes nothing: a consistent read. 404 says that no move has ever been stored.
struct read_moves {
  config_map_name place;
};

/// Replaces this version of the stored moves. With no version it has none, and only creates their ConfigMap
/// if that is absent, as such a write would else undo later ones by committing late.
struct store_moves {
  config_map_name place;
  std::string resource_version;
  stored_moves moves;
};

/// Asks the Eviction API to delete the pod with this uid. 429 says that its budget allows none now.
struct evict_pod {
  pod_ptr pod;
};

enum class event_reason : std::uint8_t {
  scheduled,
  failed_scheduling,
  preempted,
  binding_conditions_pending,
  node_overfilled,
  gang_broken,
  rebalancing,
  rebalanced,
  rebalancing_stopped
};

/// As much of a pod as an Event needs. Events can queue up for long, and should not keep whole pods alive.
struct event_subject {
  std::string namespace_name;
  std::string name;
  pod_uid uid;
  std::string resource_version;
  std::string scheduler_name; ///< Of the profile that reports the Event.

  static event_subject of(const pod& source) {
    return {source.namespace_name, source.name, source.uid, source.resource_version,
            source.spec.scheduler_name};
  }
};

/// Creates an Event about a pod, or updates its series.
struct record_event {
  event_subject pod;
  event_reason reason = event_reason::scheduled;
  std::string note;
  timestamp first_seen; ///< Part of the Event's name.
  timestamp last_seen;
  std::int32_t count = 1;
  bool exists = false; ///< Whether it has been created already.
  std::shared_ptr<const event_subject> related;
};

/// Changes only the fields concerned, and only of this version of the object. It may take two of these to
/// bring an amendment into effect.
struct amend_object {
  object_ptr base;
  amendment change;
  std::optional<amendment> undo; ///< For the binder, if the binding fails afterwards.
};

/// Changes nothing: a consistent read.
struct read_object {
  object_key key;
};

/// Any other request, for plugins.
struct api_call {
  std::string method;
  std::string path;
  std::string body;
  std::string content_type = "application/json";
  std::string_view accept = "application/json"; ///< A literal.
};

/// An entry of `requestMappings`.
struct request_mapping {
  std::string container;
  std::string resource;
  std::string request;
  bool operator==(const request_mapping&) const = default;
};

/// Sets `extendedResourceClaimStatus`. Applies only to the pod with this uid.
struct name_extended_claim {
  pod_ptr pod;
  std::string claim;
  std::vector<request_mapping> mappings;
};

/// Deletes a claim that was made for the pod's extended resources, in spite of the `claim_finalizer`.
struct delete_extended_claim {
  pod_ptr pod;
  std::string claim;
};

using write = std::variant<bind_pod, confirm_unbound, mark_unscheduled, mark_preempted, delete_preempted,
                           record_event, amend_object, read_object, api_call, name_extended_claim,
                           delete_extended_claim, read_moves, store_moves, evict_pod>;

inline bool concerns_stored_moves(const write& what) {
  return std::holds_alternative<read_moves>(what) || std::holds_alternative<store_moves>(what);
}

struct write_result {
  int status = 0;        ///< The HTTP status, or 0 if there was no answer.
  std::string message;   ///< Why it failed.
  bool unknown = false;  ///< It failed as far as we saw, but it may have been applied, or may still be.
  bool withheld = false; ///< It was not sent, for want of a `write_permit`, or as it was withdrawn.
  object_ptr object;     ///< As it is after an `amend_object` or a `read_object` that succeeded.
  std::shared_ptr<const moves_config_map> moves; ///< Likewise, after `read_moves` or `store_moves`.

  static write_result without_permit() {
    return {.message = "usher does not hold the Lease", .withheld = true};
  }

  bool succeeded() const { return status >= 200 && status < 300; }
  /// Whether the same write might succeed later.
  bool transient() const { return !withheld && (status == 0 || status == 429 || status >= 500); }
};

/// Until when a scheduler may write. The default is for one that elects no leader.
struct write_permit {
  instant until = instant::max();
  /// From then on another may lead, so the server is told to abandon a write that it has not finished.
  instant lease_ends = instant::max();
  /// After the Lease has been given up. Events decide nothing, and the next leader would not write them.
  bool only_events = false;

  static write_permit none() { return {instant::min(), instant::min()}; }
  bool allows(bool is_event, instant now) const { return now < until && (is_event || !only_events); }
};

} // namespace usher::model
