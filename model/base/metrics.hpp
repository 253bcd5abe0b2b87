#pragma once

#include "usher/model/base/readings.hpp"

/// Every metric. Those that do not start with `usher_` have kube-scheduler's names, labels and buckets.
namespace usher::model::metrics {

using enum metric::kind;

template <std::size_t Count>
constexpr std::array<double, Count> growing(double bound, double factor) {
  std::array<double, Count> bounds{};
  for (auto& each : bounds) {
    each = bound;
    bound *= factor;
  }
  return bounds;
}

inline constexpr auto attempt_buckets = growing<15>(0.001, 2);
inline constexpr auto point_buckets = growing<12>(0.0001, 2);
inline constexpr auto plugin_buckets = growing<20>(0.00001, 1.5);
inline constexpr auto journey_buckets = growing<20>(0.01, 2);
inline constexpr auto round_buckets = growing<16>(0.00005, 2);
inline constexpr auto tries_buckets = growing<5>(1, 2);
inline constexpr auto rank_buckets = std::to_array<double>({1, 2, 3, 5, 10, 30, 100, 300, 1000, 3000});
inline constexpr auto gap_buckets = std::to_array<double>({0, 1, 2, 5, 10, 20, 50, 100, 200, 500});
inline constexpr auto victim_buckets = growing<7>(1, 2);
inline constexpr auto gang_victim_buckets = growing<11>(1, 2);
inline constexpr auto device_wait_buckets = growing<14>(0.1, 2);
inline constexpr auto request_buckets =
  std::to_array<double>({0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60});

// clang-format off

// -- The coordinator and the binder ------------------------------------------------------------------------

inline constexpr metric attempts{"scheduler_schedule_attempts_total", counter,
  "Attempts to place a pod.", {"profile", "result"}};
inline constexpr metric attempt_duration{"scheduler_scheduling_attempt_duration_seconds", histogram,
  "From the start of an attempt until the pod is bound or has failed.", {"profile", "result"}, attempt_buckets};
inline constexpr metric algorithm_duration{"scheduler_scheduling_algorithm_duration_seconds", histogram,
  "From the start of an attempt until a node is chosen or none is found.", {}, attempt_buckets};
inline constexpr metric attempts_needed{"scheduler_pod_scheduling_attempts", histogram,
  "How many attempts a pod needed.", {}, tries_buckets};
inline constexpr metric journey_duration{"scheduler_pod_scheduling_sli_duration_seconds", histogram,
  "From when a pod was first ready for an attempt until it is bound.", {"attempts"}, journey_buckets};
inline constexpr metric bound_after_flush{"scheduler_pod_scheduled_after_flush_total", counter,
  "Pods that were bound by an attempt that no change had asked for, only the time that they had waited."};
inline constexpr metric point_duration{"scheduler_framework_extension_point_duration_seconds", histogram,
  "Time in all plugins of an extension point.", {"extension_point", "profile", "status"}, point_buckets};
inline constexpr metric plugin_duration{"scheduler_plugin_execution_duration_seconds", histogram,
  "Time in one plugin, in every tenth attempt.", {"extension_point", "plugin", "status"}, plugin_buckets};
inline constexpr metric plugin_evaluations{"scheduler_plugin_evaluation_total", counter,
  "Attempts in which a plugin took part.", {"extension_point", "plugin", "profile"}};
inline constexpr metric permit_wait{"scheduler_permit_wait_duration_seconds", histogram,
  "How long pods waited after Permit.", {"result"}, attempt_buckets};
inline constexpr metric preemption_attempts{"scheduler_preemption_attempts_total", counter,
  "Attempts that got as far as preemption."};
inline constexpr metric preemption_victims{"scheduler_preemption_victims", histogram,
  "How many victims a preemption has.", {}, victim_buckets};
inline constexpr metric gang_attempts{"scheduler_podgroup_schedule_attempts_total", counter,
  "Attempts to place a gang.", {"profile", "result"}};
inline constexpr metric gang_attempt_duration{"scheduler_podgroup_scheduling_attempt_duration_seconds", histogram,
  "From the start of a gang's turn until its bindings have begun or it has failed.", {"profile", "result"},
  attempt_buckets};
inline constexpr metric gang_algorithm_duration{"scheduler_podgroup_scheduling_algorithm_duration_seconds", histogram,
  "From the start of a gang's turn until its nodes are chosen or none are found.", {}, attempt_buckets};
inline constexpr metric gang_preemption_attempts{"scheduler_workload_preemption_attempts_total", counter,
  "Turns of gangs that got as far as preemption.", {"result"}};
inline constexpr metric gang_preemption_victims{"scheduler_workload_preemption_victims", histogram,
  "How many victims a gang's preemption has.", {}, gang_victim_buckets};
inline constexpr metric domains_generated{"scheduler_generated_placements_total", counter,
  "Topology domains that gangs had to choose from.", {"profile"}};
inline constexpr metric domains_tried{"scheduler_placement_evaluations_total", counter,
  "Topology domains that a gang was tried in.", {"profile", "result"}};
inline constexpr metric domain_duration{"scheduler_placement_evaluation_duration_seconds", histogram,
  "How long it took to try a gang in one domain.", {"profile", "result"}, attempt_buckets};
inline constexpr metric reservations{"usher_reservations", gauge,
  "Pod groups and pods that room is kept for.", {"purpose"}};
inline constexpr metric reserved{"usher_reserved_resources", gauge,
  "What is kept for them, in cores, bytes or units. Other pods may still be using it.", {"purpose", "resource"}};
inline constexpr metric waiting_gangs{"usher_waiting_gangs", gauge,
  "Gangs that wait for room, and could fit some day."};
inline constexpr metric broken_gangs{"usher_broken_gangs", gauge,
  "Gangs that have members on nodes, and have long been below their minimum."};
inline constexpr metric released_pods{"usher_released_survivors_total", counter,
  "Members of broken gangs that were evicted."};
inline constexpr metric rebalancing_state{"usher_rebalancing_state", gauge,
  "1 for what rebalancing is doing.", {"state"}};
inline constexpr metric rebalancing_plans{"usher_rebalancing_plans_total", counter,
  "Plans that have been made, with or without moves."};
inline constexpr metric rebalancing_plan_seconds{"usher_rebalancing_plan_seconds", gauge,
  "How long the latest plan took to make."};
inline constexpr metric planned_moves{"usher_rebalancing_planned_moves", gauge,
  "Moves of the present plan that have yet to begin.", {"goal"}};
inline constexpr metric moves{"usher_rebalancing_moves_total", counter,
  "Moves that have ended.", {"goal", "result"}};
inline constexpr metric queue_share{"usher_queue_share", gauge,
  "What a queue is entitled to at present, in cores, bytes or units.", {"queue", "resource"}};
inline constexpr metric queue_allocated{"usher_queue_allocated", gauge,
  "What a queue's pods on nodes request.", {"queue", "resource"}};
inline constexpr metric queue_demand{"usher_queue_demand", gauge,
  "What a queue's admitted jobs would use if there were room.", {"queue", "resource"}};
inline constexpr metric queue_waiting_jobs{"usher_queue_waiting_jobs", gauge,
  "A queue's jobs that are not admitted, or have pending pods.", {"queue"}};
inline constexpr metric claims_created{"dynamic_resource_allocation_resourceclaim_creates_total", counter,
  "Requests to create a ResourceClaim for a pod's extended resources.",
  {"admin_access", "owner_api_group", "owner_api_kind", "status"}};
inline constexpr metric claims_created_before_1_37{"scheduler_resourceclaim_creates_total", counter,
  "Requests to create a ResourceClaim for a pod's extended resources.", {"status"}};
inline constexpr metric device_waits{"scheduler_dra_bindingconditions_allocations_total", counter,
  "Devices with binding conditions that a pod has waited for.", {"driver", "profile", "status"}};
inline constexpr metric device_wait_duration{"scheduler_dra_bindingconditions_wait_duration_seconds", histogram,
  "How long a pod waited for binding conditions, once for each of its devices.", {"driver", "profile", "status"},
  device_wait_buckets};
inline constexpr metric cache_size{"scheduler_cache_size", gauge,
  "Nodes, pods that take room, and those of them whose room is only held.", {"type"}};
inline constexpr metric under_way{"scheduler_goroutines", gauge,
  "Binding cycles under way.", {"operation"}};
inline constexpr metric held_objects{"usher_held_objects", gauge,
                                     "Volumes and claims with a change that the watch has yet to show."};
inline constexpr metric bindings_in_doubt{"usher_bindings_in_doubt", gauge,
  "Binds with no definite answer, whose room stays held."};
inline constexpr metric overfilled_nodes{"usher_overfilled_nodes_total", counter,
  "Times that a binding by another has left a node with more requests than it can hold."};
inline constexpr metric bindings_taken_back{"usher_bindings_taken_back_total", counter,
  "Pods that went back to the queue unbound, because a binding by another had taken their room."};

// -- The queue and the reporter ----------------------------------------------------------------------------

inline constexpr metric pending_pods{"scheduler_pending_pods", gauge,
  "Pods in each part of the queue.", {"queue"}};
inline constexpr metric incoming_pods{"scheduler_queue_incoming_pods_total", counter,
  "Pods that entered a part of the queue, by cause.", {"event", "queue"}};
inline constexpr metric queued_entities{"scheduler_queued_entities", gauge,
  "Pod groups, and pods of no group, in each part of the queue.", {"queue", "type"}};
inline constexpr metric incoming_entities{"scheduler_queue_incoming_entities_total", counter,
  "Pod groups, and pods of no group, that entered a part of the queue, by cause.", {"event", "queue", "type"}};
inline constexpr metric unschedulable_pods{"scheduler_unschedulable_pods", gauge,
  "Queued pods that a plugin rejected or gated last time. A pod may count for several.", {"plugin", "profile"}};
inline constexpr metric events_waiting{"usher_events_waiting", gauge,
  "Events that have yet to be written."};
inline constexpr metric events_written{"usher_events_written_total", counter,
  "Events that the API server has taken."};
inline constexpr metric plugin_writes_dropped{"usher_plugin_writes_dropped_total", counter,
  "Writes of plugins that were dropped because too many were waiting."};
inline constexpr metric events_dropped{"usher_events_dropped_total", counter,
  "Events that were dropped because too many were waiting."};

// -- Shards and mailboxes ----------------------------------------------------------------------------------

inline constexpr metric shards{"usher_shards", gauge,
  "Shards in use."};
inline constexpr metric shard_nodes{"usher_shard_nodes", gauge,
  "Nodes in a shard, as of its last answer.", {"shard"}};
inline constexpr metric shard_pods{"usher_shard_pods", gauge,
  "Pods that take room on those nodes.", {"shard"}};
inline constexpr metric shard_latency{"usher_shard_request_duration_seconds", histogram,
  "From a request to a shard until its reply.", {"shard"}, round_buckets};
inline constexpr metric shard_rebalances{"usher_shard_rebalances_total", counter,
  "Times that a shard was to gain or lose nodes, because a worker came or went.", {"shard"}};
inline constexpr metric shard_moved_nodes{"usher_shard_moved_nodes_total", counter,
  "Nodes that a shard has gained or lost in that way.", {"direction", "shard"}};
inline constexpr metric shard_busy{"usher_shard_busy_seconds_total", counter,
  "Time that a shard has worked.", {"shard"}};
inline constexpr metric shard_cache_bytes{"usher_shard_cache_bytes", gauge,
  "Memory in a shard's remembered answers.", {"shard"}};
inline constexpr metric shard_cache_lookups{"usher_shard_cache_lookups_total", counter,
  "Times that a shard looked for a plugin's remembered answers.", {"result", "shard"}};
inline constexpr metric shard_restarts{"usher_shard_restarts_total", counter,
  "Shards that failed and were replaced."};
inline constexpr metric mailbox_messages{"usher_mailbox_messages", gauge,
  "Messages that wait for an actor.", {"actor"}};

// -- Workers -----------------------------------------------------------------------------------------------

inline constexpr metric workers{"usher_workers", gauge,
  "Addresses that the leader has found workers at, by how it stands with them.", {"state"}};
inline constexpr metric workers_lost{"usher_workers_lost_total", counter,
  "Workers that went without handing their nodes over."};
inline constexpr metric slots_to_move{"usher_slots_to_move", gauge,
  "Slots of nodes that have yet to move to another shard."};
inline constexpr metric decided_ahead{"usher_decisions_without_round_total", counter,
  "Decisions for which an earlier round with the shards was enough."};
inline constexpr metric leaders_served{"usher_worker_leaders", gauge,
  "Schedulers that this worker has shards for."};
inline constexpr metric hellos{"usher_worker_greetings_total", counter,
  "Times that a scheduler has asked this worker for shards.", {"result"}};

// -- The API server ----------------------------------------------------------------------------------------

inline constexpr metric requests{"rest_client_requests_total", counter,
  "Requests to the API server.", {"code", "host", "method"}};
inline constexpr metric request_duration{"rest_client_request_duration_seconds", histogram,
  "How long requests to the API server took, other than lists and watches.", {"host", "verb"}, request_buckets};
inline constexpr metric concurrency_limit{"usher_api_concurrency_limit", gauge,
  "How many Bindings may be in flight at present, beside slow ones."};
inline constexpr metric watch_stale{"usher_watch_stale", gauge,
  "1 while a watch cannot be shown to be current.", {"resource"}};
inline constexpr metric writes_fenced{"usher_writes_fenced_total", counter,
  "Writes that were not sent, because the Lease was no longer held."};
inline constexpr metric leading{"leader_election_master_status", gauge,
  "1 on the holder of the Lease, and 0 on a standby.", {"name"}};

// -- Measured load -----------------------------------------------------------------------------------------

inline constexpr metric load_samples{"usher_load_sample_nodes", gauge,
  "Nodes, by whether their sample of load is fresh, expired or missing.", {"state"}};
inline constexpr metric load_sample_age{"usher_load_newest_sample_age_seconds", gauge,
  "The age of the newest sample of any node. It is absent while there is none."};

// -- The process -------------------------------------------------------------------------------------------

inline constexpr metric reloads{"usher_config_reloads_total", counter,
  "Times that the configuration file was read again.", {"result"}};
inline constexpr metric reload_successful{"usher_config_last_reload_successful", gauge,
  "0 while the configuration file is refused, and an earlier one is in force."};
inline constexpr metric usher_build{"usher_build_info", gauge,
  "Always 1. The label is usher's version.", {"version"}};
inline constexpr metric kubernetes_build{"kubernetes_build_info", gauge,
  "Always 1. The labels give the release that usher behaves as.", {"git_version", "major", "minor"}};
inline constexpr metric server_is_newer{"usher_server_newer_than_known", gauge,
  "1 while the API server is of a later release than the rules that usher follows.", {"server", "known"}};
inline constexpr metric cpu{"process_cpu_seconds_total", counter,
  "CPU time that the process has used."};
inline constexpr metric resident_memory{"process_resident_memory_bytes", gauge,
  "Memory that the process holds."};
inline constexpr metric virtual_memory{"process_virtual_memory_bytes", gauge,
  "Address space that the process has mapped."};
inline constexpr metric open_files{"process_open_fds", gauge,
  "File descriptors in use."};
inline constexpr metric max_files{"process_max_fds", gauge,
  "The limit on file descriptors."};
inline constexpr metric start_time{"process_start_time_seconds", gauge,
  "When the process started, in seconds since 1970."};

// -- In shadow mode ----------------------------------------------------------------------------------------

inline constexpr metric shadow_bindings{"usher_shadow_bindings_total", counter,
  "Bindings of the other scheduler, by what usher made of their node.", {"result"}};
inline constexpr metric shadow_disagreements{"usher_shadow_disagreements_total", counter,
  "Bindings to a node that usher rejects, by the plugin that does.", {"plugin"}};
inline constexpr metric shadow_undecided{"usher_shadow_undecided_bindings", gauge,
  "Bindings that may yet turn out to have been races."};
inline constexpr metric shadow_rank{"usher_shadow_rank", histogram,
  "One more than the number of nodes that score above the one that was chosen.", {}, rank_buckets};
inline constexpr metric shadow_gap{"usher_shadow_points_behind", histogram,
  "By how much the node that was chosen scores below the best.", {}, gap_buckets};

// -- At /metrics/slis --------------------------------------------------------------------------------------

inline constexpr metric check_result{"kubernetes_healthcheck", gauge,
  "1 if a health check passed last time, and 0 if not.", {"name", "type"}};
inline constexpr metric checks_run{"kubernetes_healthchecks_total", counter,
  "Health checks that were run.", {"name", "status", "type"}};

// clang-format on

} // namespace usher::model::metrics
