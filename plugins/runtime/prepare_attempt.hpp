#pragma once

#include "usher/plugins/framework/attempt.hpp"
#include "usher/plugins/runtime/profile.hpp"
#include "usher/plugins/runtime/stopwatch.hpp"

namespace usher::plugins {

/// Runs PreFilter, so that nodes can be filtered but not scored.
attempt prepare_to_filter(const profile& profile, model::pod_ptr pod, const node_table& cluster,
                          stopwatch& timer = stopwatch::none());
/// Runs PreFilter and PreScore.
attempt prepare(const profile& profile, model::pod_ptr pod, const node_table& cluster,
                stopwatch& timer = stopwatch::none());

/// Why the nodes outside `only_nodes` do not fit.
verdict narrowing_verdict(const profile& profile, const attempt& attempt);

/// What each filter would use on a node that passed.
plugin_states choose_on(const profile& profile, const attempt& attempt, const node_table& nodes,
                        const node_info& node);

/// `running <point> plugin "<name>": <problem>`
std::string plugin_error(std::string_view point, std::string_view plugin, std::string_view problem);
/// The same for Filter, where kube-scheduler words it differently.
std::string filter_error(std::string_view plugin, const verdict& problem);

} // namespace usher::plugins
