#pragma once

#include "usher/plugins/framework/node_table.hpp"
#include "usher/plugins/indexes/load/pod_estimates.hpp"

namespace usher::plugins {

inline constexpr std::string_view measured_load_name = "MeasuredLoad";

/// What MeasuredLoad reserves for a pod.
struct reserved_load {
  cpu_and_memory use;
  std::int64_t time = 0;

  /// Null if another scheduler or profile has placed the pod.
  static const reserved_load* of(const placed_pod& placed);
  reservation as_reservation() const { return {std::string{measured_load_name}, state::of(*this)}; }
};

/// The sample, with the estimates and without the pods that have left. Nothing unless the node is measured.
std::optional<cpu_and_memory> measured_load_of(const node_info& node);
/// The same for any node. `left_out` is the uid of a pod that was reserved there, if any.
cpu_and_memory load_of(const node_info& node, std::string_view left_out = {});

/// How a node's load comes about.
struct load_parts {
  std::size_t estimated_pods = 0; ///< Those that the sample does not cover. Without a sample that is all.
  cpu_and_memory estimated;       ///< What they add.
  std::size_t departed_pods = 0;  ///< Those that it covers, and that have left.
  cpu_and_memory departed;
  cpu_and_memory load;
};

/// The pods of one node, with when each came or left.
class load_account {
public:
  /// For a pod that starts after every sample.
  static constexpr std::int64_t never = INT64_MAX / 2;

  /// Returns when it counts as started, for telling its own samples from a predecessor's.
  std::int64_t add(pod_key key, const placed_pod& placed);
  void remove(pod_key key, const model::pod& pod);
  /// Gives this time to the pods that have come or left since the last call, and forgets the departures that
  /// the sample shows. That is null if the node has no fresh one.
  void advance(std::int64_t now, const usage_sample* sample, const pod_estimates& estimates);

  load_parts sum_up(const usage_sample* sample, const pod_estimates& estimates) const;
  /// Over its pods.
  cpu_and_memory reserved() const { return reserved_; }

private:
  static constexpr std::int64_t just_now = -1;

  enum class arrival : std::uint8_t {
    started,   ///< It was running when it was first seen.
    unstarted, ///< Another has bound it. All that is known of its start is when it was first seen.
    placed,    ///< By this scheduler, or by `explain`.
  };

  struct entry {
    pod_key key = 0;
    model::pod_ptr pod;
    std::int64_t since = 0;
    arrival came = arrival::started;
    cpu_and_memory reserved;

    /// From when a sample of that name is this pod's own.
    std::int64_t sampled_from() const;
    const usage_sample* own_sample(const pod_estimates& estimates) const;
    bool is_covered_by(const usage_sample& of_node, const pod_estimates& estimates) const;
  };

  struct departure {
    entry left;
    std::int64_t time = just_now;
    std::optional<cpu_and_memory> use; ///< As it was last measured.
  };

  std::vector<entry> pods_;
  std::vector<departure> departed_;
  cpu_and_memory reserved_;
};

} // namespace usher::plugins
