#include "usher/cli/commands/chosen_pod.hpp"
#include "usher/cli/commands/commands.hpp"
#include "usher/explain/pod/explanation_output.hpp"
#include "usher/model/formats/yaml.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/model/words.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include <ranges>

namespace usher::cli {

namespace {

/// Of a workload: its first new pod, or one that is pending, or else its next replica.
model::replica pod_of(const model::workload_manifest& workload, const model::manifests& cluster) {
  if (!workload.made.empty())
    return {workload.made.front()};
  model::pod_ptr bound;
  for (const auto& each : cluster.pods) {
    if (each->namespace_name != workload.namespace_name || !workload.selector.matches(each->labels))
      continue;
    if (each->awaits_node())
      return {each};
    if (!each->finished && !each->node_name.empty())
      bound = each;
  }
  if (workload.one_more)
    return workload.one_more(1);
  if (!bound)
    throw model::input_error{workload.text() + " has no pod, as it selects no node"};
  return {bound};
}

} // namespace

int explain(const options& given, const model::logger& log) {
  const auto input = read_tool_input(given, log);
  for (const auto& each : input.cluster.caveats)
    log.warning("{}", each);
  const auto [named, workload] = choose_pod(input, fmt::to_string(fmt::join(given.subject, "/")));
  const auto [pod, claims] = named ? model::replica{named} : pod_of(*workload, input.cluster);
  if (pod->finished || (pod->terminating && pod->node_name.empty()))
    throw model::input_error{"the pod " + model::quoted(pod->full_name()) +
                             " is finished or being deleted; name one that is pending or running"};
  const auto& profiles = input.schedulers.front().settings.profiles;
  explain::sandbox cluster{input.cluster, *profiles};
  cluster.set_time(std::chrono::system_clock::now());
  for (const auto& each : claims)
    cluster.put(each);
  auto result = explain::explain({pod, given.node, given.calls_extenders, input.cluster.pods, true}, profiles,
                                 cluster, log);
  const auto others = std::ranges::count_if(
    std::views::iota(std::size_t{0}, input.cluster.pods.size()), [&, &pod = pod](std::size_t i) {
      return input.cluster.origins[i].is_applied && input.cluster.pods[i]->awaits_node() &&
             input.cluster.pods[i] != pod &&
             !(result.gang && group_of(*input.cluster.pods[i]) == group_of(*pod));
    });
  if (others > 0 && result.fits())
    result.notes.push_back(
      fmt::format("The files bring {}, which may take this room; usher simulate tries them all.",
                  model::counted(others, "more pod")));
  fmt::print("{}", given.output == output_format::json ? boost::json::serialize(to_json(result)) + '\n'
                   : given.output == output_format::yaml
                     ? model::format_yaml(to_json(result))
                     : to_text(result, given.output == output_format::wide));
  return result.fits() ? succeeded : fell_short;
}

} // namespace usher::cli
