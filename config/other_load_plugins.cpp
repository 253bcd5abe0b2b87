#include "usher/config/other_load_plugins.hpp"

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::config {
namespace {

constexpr auto load_plugins =
  std::to_array<std::string_view>({"TargetLoadPacking", "LoadVariationRiskBalancing", "LowRiskOverCommitment",
                                   "LoadAwareScheduling", "Dynamic"});

std::string args_like(std::string_view name, const model::field& args) {
  if (name == "TargetLoadPacking") // It goes by cpu alone. The defaults are those of each plugin.
    return fmt::format("{{strategy: Pack, targetUtilization: {{cpu: {}}}}}",
                       args["targetUtilization"].integer_in(1, 100, 40));
  if (name != "LoadAwareScheduling")
    return "{strategy: Spread}";
  const auto limits = args["usageThresholds"];
  return fmt::format("{{strategy: Spread, maxUtilization: {{cpu: {}, memory: {}}}}}",
                     limits["cpu"].integer_in(1, 100, 65), limits["memory"].integer_in(1, 100, 95));
}

} // namespace

std::optional<std::string> advice_on_load_plugin(std::string_view name, const profile_config& profile) {
  if (std::ranges::count(load_plugins, name) == 0)
    return std::nullopt;
  const auto given = std::ranges::find(profile.args, name, &plugin_args::name);
  const bool has_args = given != profile.args.end();
  const auto args =
    boost::json::parse(has_args ? given->json : "{}", {}, {.max_depth = 1000, .allow_invalid_utf8 = true});
  return fmt::format("MeasuredLoad does its work from metrics.k8s.io, with no watcher or agent, so write "
                     "this profile instead: "
                     "{{schedulerName: {}, plugins: {{score: {{enabled: [{{name: MeasuredLoad, weight: 5}}], "
                     "disabled: [{{name: NodeResourcesFit}}, {{name: NodeResourcesBalancedAllocation}}]}}}}, "
                     "pluginConfig: [{{name: MeasuredLoad, args: {}}}]}}",
                     model::quoted(profile.scheduler_name),
                     args_like(name, model::field{args, has_args ? std::string_view{given->place} : ""}));
}

} // namespace usher::config
