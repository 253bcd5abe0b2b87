#pragma once

#include "usher/scheduling/gangs/gang_cycle.hpp"

/// What a cycle that has placed nothing says to the members, and to their users.
namespace usher::scheduling {

/// `first`, `seventh` or `21st`.
std::string ordinal(std::size_t number);

/// Such as `6 of 8 fit`, or `6 of 8 fit in rack=a, the best of 3 domains`.
std::string headcount_of(const plugins::gang& who, const gang_outcome& result);

/// Such as `pod group is unschedulable ("train"): 6 of 8 fit; the seventh, w-6, does not: 0/3 nodes are…`.
std::string summary_of(const plugins::gang& who, const gang_outcome& result);

struct member_failure {
  model::pod_ptr pod;
  plugins::failure why;
  plugins::plugin_states notes; ///< For the queue.
};

/// One for each pending member, in the gang's order.
std::vector<member_failure> failures_of(const gang_setting& setting, const gang_outcome& result);

} // namespace usher::scheduling
