#include "usher/cli/flags/tool_flags.hpp"

#include "usher/cli/flags/label_selector.hpp"
#include "usher/explain/simulation/scenario.hpp"
#include "usher/plugins/rebalancing/settings.hpp"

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

flag_group source_flags(options& result) {
  auto group = cluster_flags(result);
  group.flags.insert(group.flags.end(), {
    {"-n,--namespace", "NAME", "For the pod, and for manifests that name none", into(result.namespace_name)},
    {"--apply", "FILE", "Manifests to lay over the cluster; may be repeated", appending_to(result.applied_files)},
    {"--live", "", "Read the cluster, and apply the files to it; by default, unless they have a Node",
     into_switch(result.is_live)}});
  return group;
}

flag_group question_flags(options& result) {
  auto group = source_flags(result);
  group.flags.push_back({"--call-extenders", "", "Ask extenders to filter, score and preempt; some then set devices aside",
                         into(result.calls_extenders)});
  return group;
}

flag_group what_if_flags(options& result) {
  const auto model_of = [&result](bool is_file) {
    return [&result, is_file](const std::string& text) { result.new_node_models.push_back({text, is_file}); };
  };
  return {"What if", {
    {"--drain", "NODE|KEY=VALUE", "Cordon that node, or those with that label, and evict their pods; may be repeated",
     [&result](const std::string& text) {
       if (split(text).empty())
         refuse(text, "the name of a node, or KEY=VALUE");
       for (auto& each : text.find('=') == text.npos ? split(text) : std::vector{text})
         result.drained.push_back(std::move(each));
     }},
    {"--drain-zone", "ZONE", "The same for a zone",
     [&result](const auto& text) { result.drained.push_back(fmt::format("{}={}", model::zone_label, text)); }},
    {"--add-nodes", "N", "Add so many nodes; may be repeated, each time with --like or --shape",
     [&result](const auto& text) {
       result.new_node_counts.push_back(to_integer(text, 1, explain::scenario::most_new_nodes));
     }},
    {"--like", "NODE|KEY=VALUE", "The node that they are copies of, or a label of their pool", model_of(false)},
    {"--shape", "FILE", "The same with the manifest of a Node that the cluster lacks", model_of(true)},
    {"--hpa-max", "", "Scale the workload of each HorizontalPodAutoscaler to its maximum", into(result.maxes_autoscalers)},
    {"--reschedule", "", "Schedule every pod afresh, but for those of DaemonSets", into(result.reschedules)}}};
}

} // namespace

std::vector<flag_group> explain_flags(options& result) {
  return {question_flags(result), what_if_flags(result), {"Options", {
    {"--node", "NAME", "Say why the pod does not go there", into(result.node)},
    {"-A,--all-namespaces", "", "Sort all pending pods by cause and age", into(result.in_all_namespaces)},
    {"-l,--selector", "SELECTOR", "The same for those with these labels, such as app=web,tier!=db",
     [&result](const std::string& text) { result.pod_selector = parse_selector(text); }},
    {"--from-scheduler", "", "Ask the running scheduler; by default, if this user may not list nodes and pods",
     into(result.asks_scheduler)},
    output_flag(result, "wide|json|yaml", "By default, text that fits on a screen")}}};
}

std::vector<flag_group> simulate_flags(options& result) {
  return {question_flags(result), what_if_flags(result), {"Capacity", {
    {"--how-many", "POD|KIND/NAME", "Count the further replicas that fit", into(result.how_many)},
    {"--fewest-nodes", "", "Count the nodes to add: of each pool, or of each further --like and --shape",
     into(result.finds_fewest_nodes)},
    {"--lose-each", "zone|node|KEY", "Lose each zone, each node, or each value of a label in turn", into(result.lost_domains)},
    {"--compare", "FILE", "Run again with this configuration, and show what differs", into(result.compared_config)}}},
    {"Options", {
      {"--waive", "KIND,...", "Do not fail for objects of these kinds, whose pods are not modelled", into(result.waived_kinds)},
      {"--pool-label", "KEY", "The label that names a node's pool; by default, that of the usual providers",
       into(result.pool_label)},
      output_flag(result, "wide|json|yaml", "By default, a summary; wide has every pod"),
      {"--report", "FILE.html", "Also write a page with pictures", into(result.report_file)}}}};
}

std::vector<flag_group> rebalance_flags(options& result) {
  constexpr int most_wanted_pods = 10'000;
  return {source_flags(result), {"The plan", {
    {"--goal", "GOAL,...", "Some of spread, load, consolidate and defragment; by default those of --config, or all",
     into_goals(result)},
    {"--move-jobs", "", "Also move the pods of Jobs, which then start again", into(result.rebalancing.moves_jobs)},
    {"--hot", "PERCENT", "A node that uses more of its cpu or memory is relieved (80)",
     [&result](const auto& text) { result.rebalancing.hot_percent = to_integer(text, 2 * plugins::rebalancing_settings::gap, 100); }},
    {"--room-for", "SHAPE|KIND/NAME", "Make room for a pod with these requests, such as cpu=8,nvidia.com/gpu=8, or for "
     "another of a workload", into(result.room_for)},
    {"--count", "N", "And for so many of them (1)",
     [&result](const auto& text) { result.room_count = to_integer(text, 1, most_wanted_pods); }}}},
    {"Options", {
      output_flag(result, "wide|json|yaml", "By default, a summary; wide has every move and node"),
      {"--report", "FILE.html", "Also write a page with pictures", into(result.report_file)}}}};
}

std::vector<flag_group> snapshot_flags(options& result) {
  return {cluster_flags(result), {"Options", {
    output_flag(result, "json|yaml", "By default JSON, unless the file ends in .yaml or .yml"),
    {"--keep-annotations", "KEY,...", "Keep these too, besides those that the configured plugins read", into(result.kept_annotations)}}}};
}

// clang-format on

flag::handler into_goals(options& result) {
  return [&result](const std::string& text) {
    const auto named = split(text);
    if (named.empty() ||
        !std::ranges::all_of(named, [](const auto& each) { return plugins::goal_named(each).has_value(); }))
      refuse(text, "a list of goals, from spread, load, consolidate and defragment");
    std::ranges::copy(named, std::back_inserter(result.rebalancing.goals));
  };
}

} // namespace usher::cli
