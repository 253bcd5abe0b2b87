#include "usher/explain/cluster/input_warnings.hpp"

#include "usher/explain/manifests/schema.hpp"
#include "usher/model/groups/pod_group.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

constexpr std::size_t most_misspellings = 20;

void input_warnings::check_spelling(const document& source) {
  if (misspellings_.size() >= most_misspellings)
    return;
  for (const auto& found : misspellings_in(source))
    if (misspellings_.size() < most_misspellings && misspellings_.insert(source.kind + found).second)
      add(source.describe(found));
}

void input_warnings::add(std::string_view caveat, const document& example) {
  if (std::ranges::none_of(all_, [&](const auto& line) { return line.starts_with(caveat); }))
    add(fmt::format("{}; see {}", caveat, example.title()));
}

/// The beta versions of the oldest API groups have all been removed.
void input_warnings::check_version(const document& source) {
  const auto version = source.object["apiVersion"].text();
  if (version.find("beta") != version.npos && version.find('.') == version.npos)
    add(source.describe(fmt::format("apiVersion: Kubernetes no longer serves {}; write {}", quoted(version),
                                    read_kind_of(source)->api_version)));
}

void input_warnings::check_taint_rule(const document& source, bool counts) {
  if (!source.is_stored())
    source.object["spec"]["taint"]["effect"].one_of({"NoSchedule", "NoExecute", "None"});
  if (!counts)
    add("a DeviceTaintRule has no effect without the plugin DynamicResources, and the gates DRADeviceTaints "
        "and DRADeviceTaintRules",
        source);
}

void input_warnings::check_group_annotations(const document& source) {
  for (const auto& [key, value] : source.object["metadata"]["annotations"].members())
    if (key.starts_with("usher/") && key != topology_key_annotation && key != preferred_keys_annotation &&
        key != disruption_mode_annotation)
      add(fmt::format("the annotation {} has no effect; usher reads {}, {} and {}", quoted(key),
                      topology_key_annotation, preferred_keys_annotation, disruption_mode_annotation),
          source);
}

void input_warnings::check_unknown_kind(const document& source) {
  const auto* spec = source.object["spec"].json();
  const auto has_count = [&](const char* key) {
    const auto* count = spec->get_object().if_contains(key);
    return count != nullptr && count->is_number();
  };
  if (spec != nullptr && spec->is_object() && (has_count("replicas") || has_count("instances")))
    add(
      fmt::format("a {} has no pod template, so any pods that its operator makes are left out", source.kind),
      source);
}

void input_warnings::check_workloads(const cluster_input& input, const manifest_set& source,
                                     bool reads_snapshot) {
  for (const auto& [workload, place] : source.workloads) {
    for (const auto& each : pod_templates_in(workload)) {
      if (workload.within([&] { return input.server->lacks_runtime_class(each); }))
        add(unknown_runtime_caveat, workload);
      if (workload.within([&] { return !each["spec"]["nodeName"].text().empty(); }))
        add(named_node_caveat, workload);
    }
    const auto former = input.catalog->specs_of(workload_name::of(workload));
    if (reads_snapshot && !former.empty() && !former.front()->identity.whole)
      add("this snapshot is too old to have quotas, or to show a change to a field that scheduling does not "
          "read",
          workload);
  }
}

void input_warnings::check_gang_labels(const cluster_input& input) {
  const auto has_group = [](const std::vector<object_ptr>& objects) {
    return std::ranges::any_of(
      objects, [](const auto& each) { return each->key.kind == resource::coscheduling_groups; });
  };
  if (has_group(input.stored.objects) || has_group(input.applied.objects))
    return;
  const auto caveat = fmt::format("with no PodGroup of its API, the label {} makes no gang", pod_group_label);
  const auto is_idle = [&](const pod& each) {
    const bool is = each.awaits_node() && find_label(each.labels, pod_group_label) != nullptr;
    if (is)
      add(fmt::format("{}; see Pod {}", caveat, quoted(each.name)));
    return is;
  };
  if (std::ranges::any_of(input.stored.pods, [&](const auto& each) { return is_idle(*each.pod); }) ||
      std::ranges::any_of(input.applied.pods, [&](const auto& each) { return is_idle(*each.pod); }))
    return;
  for (const auto* set : {&input.written, &input.applied})
    for (const auto& [workload, place] : set->workloads)
      for (const auto& each : pod_templates_in(workload))
        if (each["metadata"]["labels"][pod_group_label])
          add(caveat, workload);
}

} // namespace usher::model
