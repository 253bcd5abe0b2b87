#include "usher/model/decode/decode_groups.hpp"

#include "usher/model/objects/group_membership.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {
namespace {

constexpr std::size_t most_levels = 8;

void add_level(const field& place, std::string_view key, std::vector<std::string>& into) {
  if (!is_qualified_name(key))
    place.fail(quoted(key) + " is not the key of a label; use one such as topology.kubernetes.io/zone");
  if (into.size() == most_levels)
    place.fail(fmt::format("has more than {} keys; keep fewer", most_levels));
  into.emplace_back(key);
}

/// They are separated by commas.
std::vector<std::string> decode_levels(const field& annotation) {
  std::vector<std::string> parts;
  std::vector<std::string> keys;
  if (annotation)
    boost::split(parts, annotation.text(), [](char c) { return c == ','; });
  for (const auto& each : parts)
    add_level(annotation, boost::trim_copy(each), keys);
  return keys;
}

void decode_topology(const field& source, group_terms& into) {
  const auto annotations = source["metadata"]["annotations"];
  auto& required = into.outer_keys;
  for (const auto& level : source["spec"]["schedulingConstraints"]["topology"].items()) {
    const bool is_preferred = level["mode"] && level["mode"].one_of({"Required", "Preferred"}) == 1;
    add_level(level["key"], level["key"].text(), is_preferred ? into.preferred_keys : required);
  }
  if (required.empty())
    required = decode_levels(annotations[topology_key_annotation]);
  if (into.preferred_keys.empty())
    into.preferred_keys = decode_levels(annotations[preferred_keys_annotation]);
  if (required.empty())
    return;
  into.topology_key = std::move(required.back());
  required.pop_back();
}

/// It is a word in v1alpha2, and a mapping from v1beta1 on.
bool decode_is_evicted_whole(const field& mode) {
  if (mode.json()->is_string())
    return mode.one_of({"Pod", "PodGroup"}) == 1;
  if (static_cast<bool>(mode["all"]) == static_cast<bool>(mode["single"]))
    mode.fail("needs either all or single, as in {all: {}}");
  return static_cast<bool>(mode["all"]);
}

void decode_native(const field& source, pod_group& into) {
  const auto spec = source["spec"];
  const auto policy = spec["schedulingPolicy"];
  if (static_cast<bool>(policy["gang"]) == static_cast<bool>(policy["basic"]))
    policy.fail("needs either gang or basic, as in {gang: {minCount: 8}}");
  if (const auto gang = policy["gang"]) {
    if (!gang["minCount"])
      gang["minCount"].fail("is missing; give the number of pods that have to start together");
    into.terms.minimum = gang["minCount"].integer_in(1, INT32_MAX);
  }
  if (const auto priority = spec["priority"])
    into.terms.priority = priority.integer_in(INT32_MIN, INT32_MAX);
  if (const auto policy_name = spec["preemptionPolicy"])
    into.terms.may_preempt = decode_may_preempt(policy_name);
  if (!spec["resourceClaims"].items().empty())
    into.terms.unsupported = "resourceClaims";
  if (spec["parentCompositePodGroupName"])
    into.terms.unsupported = "parentCompositePodGroupName";
  for (const auto& condition : source["status"]["conditions"].items())
    if (condition["type"].text() == into.condition_type())
      into.status = {condition["status"].text() == "True" ? "Scheduled" : condition["reason"].string(),
                     condition["message"].string()};
}

/// What the two add-ons have in common.
void decode_add_on(const field& source, pod_group& into) {
  const auto spec = source["spec"];
  into.terms.minimum = std::max(1, spec["minMember"].integer_in(0, INT32_MAX));
  // Volcano's Job adds the keys of a ResourceQuota.
  for (const auto& [key, value] : spec["minResources"].members()) {
    const auto name = key.starts_with("requests.") ? key.substr(key.find('.') + 1) : key;
    if (!name.starts_with("count/") && !name.starts_with("limits.") &&
        (name == key || !spec["minResources"][name]))
      into.terms.least_resources.add(name, name == "cpu" ? value.amount().milli() : value.amount().units());
  }
  const auto status = source["status"];
  const auto count = [&](std::string_view key) { return status[key].integer_in(INT32_MIN, INT32_MAX); };
  into.status = {status["phase"].string(), "", count("running"), count("succeeded"), count("failed")};
  into.has_start_time = static_cast<bool>(status["scheduleStartTime"]);
}

void decode_volcano(const field& source, pod_group& into) {
  const auto spec = source["spec"];
  auto& terms = into.terms;
  terms.queue = spec["queue"].text().empty() ? default_queue : spec["queue"].text();
  terms.priority_class = spec["priorityClassName"].string();
  std::int64_t sum = 0;
  for (const auto& [role, count] : spec["minTaskMember"].members())
    sum +=
      terms.role_minimums.emplace_back(role_count{std::string{role}, count.integer_in(0, INT32_MAX)}).count;
  if (sum >
      terms.minimum) // So Volcano reads the group of an elastic Job, whose roles default to all replicas.
    terms.role_minimums.clear();
  if (spec["networkTopology"])
    terms.unsupported = "networkTopology";
  if (!spec["subGroupPolicy"].items().empty())
    terms.unsupported = "subGroupPolicy";
  for (const auto& condition : source["status"]["conditions"].items()) {
    into.status.reason = condition["reason"].string();
    into.status.message = condition["message"].string();
  }
}

/// Its annotation, or else its label.
std::string_view marking_of(const field& metadata, std::string_view key) {
  return metadata["annotations"][key].text(metadata["labels"][key].text());
}

} // namespace

pod_group decode_pod_group(const field& source, resource kind, std::string_view api_version) {
  const auto metadata = source["metadata"];
  pod_group result{.generation = metadata["generation"].integer(),
                   .api_version = std::string{source["apiVersion"].text(api_version)},
                   .created_at =
                     metadata["creationTimestamp"] ? metadata["creationTimestamp"].unix_time() : 0};
  decode_topology(source, result.terms);
  if (const auto mode = source["spec"]["disruptionMode"])
    result.terms.is_evicted_whole = decode_is_evicted_whole(mode);
  else if (const auto word = metadata["annotations"][disruption_mode_annotation])
    result.terms.is_evicted_whole = word.one_of({"single", "all"}) == 1;
  kind == resource::pod_groups ? decode_native(source, result) : decode_add_on(source, result);
  if (kind == resource::volcano_groups)
    decode_volcano(source, result);
  return result;
}

std::shared_ptr<const job_terms> decode_job_terms(const field& metadata, std::string_view scheduler_name) {
  const auto annotations = metadata["annotations"];
  if (!annotations && scheduler_name != volcano_scheduler)
    return nullptr;
  const auto group = annotations[volcano_group_annotation].text();
  auto queue = group.empty() ? annotations[queue_annotation].text() : "";
  if (group.empty() && queue.empty()) {
    if (scheduler_name != volcano_scheduler)
      return nullptr;
    queue = default_queue;
  }
  return std::make_shared<const job_terms>(
    job_terms{std::string{group}, std::string{queue}, std::string{marking_of(metadata, role_annotation)},
              !boost::iequals(marking_of(metadata, preemptable_annotation), "false")});
}

finished_member decode_finished_member(const field& pod) {
  const auto metadata = pod["metadata"];
  finished_member result{metadata["labels"][pod_group_label].string(),
                         pod["spec"]["schedulerName"].string(pod_spec{}.scheduler_name),
                         pod["status"]["phase"].text() == "Succeeded"};
  if (const auto job = result.group.empty() ? decode_job_terms(metadata, "") : nullptr) {
    result.group = job->group;
    result.group_kind = resource::volcano_groups;
    result.role = job->role;
  }
  return result;
}

object decode_finished_pod(const field& pod, const decode_options& options) {
  auto result = decode_object(pod, resource::finished_members);
  const auto uid = pod["metadata"]["uid"].text();
  result.uid = uid.empty() ? result.key.full_name() : std::string{uid};
  result.terminating = static_cast<bool>(pod["metadata"]["deletionTimestamp"]);
  if (auto name =
        options.reads_scheduling_group ? pod["spec"]["schedulingGroup"]["podGroupName"].string() : "";
      !name.empty()) {
    auto& member = std::get<finished_member>(result.content);
    member.group = std::move(name);
    member.group_kind = resource::pod_groups;
  }
  return result;
}

} // namespace usher::model
