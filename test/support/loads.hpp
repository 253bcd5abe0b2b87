#pragma once

#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"

/// Samples of load, and profiles with usher's own scores. Times are in seconds since 1970.
namespace usher::test {

model::object_ptr a_node_sample(std::string node, std::int64_t millicores, std::int64_t time,
                                std::int64_t bytes = 0);
/// In the namespace `default`.
model::object_ptr a_pod_sample(std::string pod, std::int64_t millicores, std::int64_t time,
                               std::int64_t bytes = 0);

/// The plugin is the only one that goes by resources at Score. `args` are the insides of a mapping.
plugins::profiles_ptr scoring_by(std::string_view plugin, std::string_view args = {},
                                 const plugins::features& enabled = {});

a_pod replica_of(const a_pod& pod, std::string_view replica_set);
a_pod started_at(const a_pod& pod, std::int64_t time);

} // namespace usher::test
