#include "usher/cli/flags/tool_flags.hpp"

#include "usher/explain/simulation/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace usher::cli {

namespace {

flag::handler appending_to(std::vector<std::string>& target) {
  return [&target](const std::string& text) { target.push_back(text); };
}

flag::handler into_switch(std::optional<bool>& target) {
  return [&target](const std::string& text) { read(text, target.emplace()); };
}

/// `choices` is such as `json|yaml`.
flag output_flag(options& result, std::string_view choices, std::string_view help) {
  return {"-o,--output", choices, help, [&result, choices](const std::string& text) {
            const auto known = split(choices, '|');
            if (std::ranges::count(known, text) == 0)
              refuse(text, fmt::to_string(fmt::join(known, " or ")));
            result.output = text == "json"   ? output_format::json
                            : text == "yaml" ? output_format::yaml
                                             : output_format::wide;
          }};
}

// clang-format off

flag_group cluster_flags(options& result) {
  return {"The cluster", {
    {"-f,--filename", "FILE", "JSON or YAML, a folder, or - for standard input; may be repeated",
     appending_to(result.files)},
    {"-R,--recursive", "", "Accepted for kubectl's sake; folders are always read to their depth", [](const auto&) {}},
    {"--kubeconfig", "FILE", "By default $KUBECONFIG, or ~/.kube/config", into(result.kubeconfig)},
    {"--context", "NAME", "By default the current one", into(result.context)},
    {"--as", "USER", "Act as this user or service account, as kubectl does", into(result.impersonated_user)},
    {"--as-group", "GROUP", "And as a member of this group; may be repeated", appending_to(result.impersonated_groups)},
    {"--as-uid", "UID", "And with this uid", into(result.impersonated_uid)}}};
}

flag_group question_flags(options& result) {
  auto group = cluster_flags(result);
  group.flags.insert(group.flags.end(), {
    {"-n,--namespace", "NAME", "For the pod, and for manifests that name none", into(result.namespace_name)},
    {"--apply", "FILE", "Manifests to lay over the cluster; may be repeated", appending_to(result.applied_files)},
    {"--live", "", "Read the cluster, and apply the files to it; by default, unless they have a Node",
     into_switch(result.is_live)},
    {"--call-extenders", "", "Ask extenders to filter, score and preempt; some then set devices aside",
     into(result.calls_extenders)}});
  return group;
}

} // namespace

std::vector<flag_group> explain_flags(options& result) {
  return {question_flags(result), {"Options", {
    {"--node", "NAME", "Say why the pod does not go there", into(result.node)},
    {"--from-scheduler", "", "Ask the running scheduler; by default, if this user may not list nodes and pods",
     into(result.asks_scheduler)},
    output_flag(result, "wide|json|yaml", "By default, text that fits on a screen")}}};
}

std::vector<flag_group> simulate_flags(options& result) {
  return {question_flags(result), {"What if", {
    {"--drain", "NODE|KEY=VALUE", "Cordon that node, or those with that label, and evict their pods; may be repeated",
     [&result](const std::string& text) {
       if (split(text).empty())
         refuse(text, "the name of a node, or KEY=VALUE");
       for (auto& each : text.find('=') == text.npos ? split(text) : std::vector{text})
         result.drained.push_back(std::move(each));
     }},
    {"--drain-zone", "ZONE", "The same for a zone",
     [&result](const auto& text) { result.drained.push_back(fmt::format("{}={}", model::zone_label, text)); }},
    {"--add-nodes", "N", "Add so many nodes; may be repeated, each time with --like",
     [&result](const auto& text) {
       result.new_node_counts.push_back(to_integer(text, 1, explain::scenario::most_new_nodes));
     }},
    {"--like", "NODE", "The node that they are copies of", [&result](const auto& text) { result.new_node_models.push_back({text}); }},
    {"--reschedule", "", "Schedule every pod afresh, but for those of DaemonSets", into(result.reschedules)},
    {"--how-many", "POD|KIND/NAME", "Count the further replicas that fit", into(result.how_many)},
    {"--compare", "FILE", "Run again with this configuration, and show what differs", into(result.compared_config)}}},
    {"Options", {
      output_flag(result, "wide|json|yaml", "By default, a table"),
      {"--report", "FILE.html", "Also write a page with pictures", into(result.report_file)}}}};
}

std::vector<flag_group> snapshot_flags(options& result) {
  return {cluster_flags(result), {"Options", {
    output_flag(result, "json|yaml", "By default JSON, unless the file ends in .yaml or .yml"),
    {"--keep-annotations", "KEY,...", "Keep these too, besides those that the configured plugins read", into(result.kept_annotations)}}}};
}

// clang-format on

} // namespace usher::cli
