#pragma once

#include "usher/plugins/indexes/load/samples.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

namespace usher::plugins {

/// What a pod is expected to use.
struct pod_estimate {
  enum class basis : std::uint8_t {
    owner,           ///< The mean of the owner's pods.
    other_revisions, ///< That of its Deployment's pods.
    itself,          ///< It is judged again, has no owner, and has a sample.
    requests, ///< Raised to the use of its owner's pods that are still starting, and to that of a usual pod.
  };

  cpu_and_memory use;
  basis by = basis::requests;
  std::int64_t samples = 0; ///< How many pods the mean is of.
};

/// A hash of a pod's namespace and name, which is all that its sample says of it.
using pod_key = std::uint64_t;
pod_key key_of_pod(std::string_view namespace_name, std::string_view name);

/// With a default for each container that requests nothing.
cpu_and_memory requested_by(const model::pod& pod);

/// Keeps the samples of pods, and their sums by owner. A pod's sample counts for its owner until the sample
/// goes, even if the pod has gone before.
class pod_estimates {
public:
  /// Returns whether an estimate may have changed.
  bool add_pod(pod_key key, const model::pod& pod, std::int64_t started_at);
  void remove_pod(pod_key key);
  /// Nothing removes it.
  void set_sample(pod_key key, const std::optional<usage_sample>& sample);
  /// Drops the samples from before that time. Returns the time of the oldest that is left.
  std::int64_t expire(std::int64_t cutoff);

  /// Null if there is none. It may be of an earlier pod of that name.
  const usage_sample* sample_of(pod_key key) const;
  bool has_samples() const { return sample_count_ > 0; }
  pod_estimate estimate(const model::pod& pod) const;

private:
  struct sum {
    std::int64_t pods = 0;
    cpu_and_memory use;

    void add(cpu_and_memory more, int sign);
    cpu_and_memory mean() const { return {use.cpu / pods, use.memory / pods}; }
  };

  /// Hashes, or 0 for none.
  struct owners {
    std::uint64_t controller = 0;
    std::uint64_t deployment = 0;

    bool operator==(const owners&) const = default;
  };

  struct record {
    std::optional<usage_sample> sample;
    owners of;
    std::int64_t started_at = 0;
    bool is_known = false; ///< Whether those two are.
    bool is_placed = false;
    bool is_starting = false; ///< As the sample was counted.
  };

  using sums_by_owner = boost::unordered_flat_map<std::uint64_t, sum>;

  static owners owners_of(const model::pod& pod);
  static void add_to(sums_by_owner& sums, std::uint64_t owner, cpu_and_memory use, int sign);
  void count(const record& each, int sign);
  cpu_and_memory usual_use() const;

  boost::unordered_flat_map<pod_key, record> pods_;
  sums_by_owner by_controller_;
  sums_by_owner by_deployment_;
  sums_by_owner starting_; ///< By controller. They are in none of the other sums.
  sum all_;
  std::size_t sample_count_ = 0;
};

} // namespace usher::plugins
