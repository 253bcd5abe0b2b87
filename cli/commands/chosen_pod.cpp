#include "usher/cli/commands/chosen_pod.hpp"

#include "usher/cli/flags/flag.hpp"
#include "usher/explain/manifests/schema.hpp"
#include "usher/explain/sandbox/node_copy.hpp"
#include "usher/model/words.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>

namespace usher::cli {

namespace {

using model::input_error;

/// Empty if the word is none.
std::string_view kind_named(std::string_view word) {
  word = word.substr(0, word.find('.'));
  for (const auto& [kind, short_name] :
       std::initializer_list<std::pair<std::string_view, std::string_view>>{{"Pod", "po"},
                                                                            {"Deployment", "deploy"},
                                                                            {"ReplicaSet", "rs"},
                                                                            {"ReplicationController", "rc"},
                                                                            {"StatefulSet", "sts"},
                                                                            {"DaemonSet", "ds"},
                                                                            {"CronJob", "cj"},
                                                                            {"Rollout", "ro"},
                                                                            {"LeaderWorkerSet", "lws"}})
    if (word == short_name)
      return kind;
  for (const auto& each : model::all_read_kinds())
    if ((each.kind == "Pod" || model::is_workload_kind(each.kind)) &&
        (boost::iequals(word, each.kind) || boost::iequals(word, each.plural)))
      return each.kind;
  return {};
}

model::new_pod as_given(const model::pod_record& record) {
  return {record.pod, record.facts};
}

/// Those that are applied, and then those that are stored.
std::vector<model::workload_name> workloads_of(model::control_plane& plane) {
  std::vector<model::workload_name> names;
  for (auto& each : plane.controllers().statuses())
    if (!plane.controllers().specs_of(each.name).empty() || each.refused)
      names.push_back(std::move(each.name));
  std::ranges::move(plane.catalog().names(), std::back_inserter(names));
  return names;
}

/// With no kind, a pod comes before a workload.
std::optional<chosen_pod> look_up(model::control_plane& plane, std::string_view kind,
                                  const std::string& space, const std::string& name) {
  const auto full_name = space + '/' + name;
  if (kind.empty() || kind == "Pod") {
    for (const auto& each : plane.refused())
      if (each.attempt.pod && each.attempt.pod->full_name() == full_name)
        return chosen_pod{each.attempt};
    if (const auto id = plane.cluster().find_pod(full_name); id && !plane.cluster()[*id].is_gone) {
      const auto& record = plane.cluster()[*id];
      return chosen_pod{as_given(record), {}, record.is_new && !record.facts.owner_kind.empty()};
    }
  }
  for (auto& each : workloads_of(plane))
    if (each.name == name && each.namespace_name == space && (kind.empty() || each.kind == kind))
      return chosen_pod{{}, std::move(each)};
  return std::nullopt;
}

chosen_pod only_pod(const tool_input& input, model::control_plane& plane) {
  const auto& cluster = plane.cluster();
  std::vector<chosen_pod> found;
  std::vector<std::string> names;
  const auto add = [&](const model::new_pod& pod) {
    found.push_back({pod});
    names.push_back(pod.pod->full_name());
  };
  for (const auto& each : plane.controllers().statuses()) {
    if (each.what != model::workload_status::change::none &&
        (each.refused || std::ranges::any_of(each.pods, [&](auto id) { return cluster[id].is_new; }))) {
      found.push_back({{}, each.name});
      names.push_back(each.name.text());
    }
  }
  for (const auto& each : plane.refused())
    if (each.attempt.pod)
      add(each.attempt);
  for (const auto id : plane.applied_pods())
    add(as_given(cluster[id]));
  const bool has_changes = input.is_live || !found.empty();
  for (const auto& each : cluster.pods())
    if (each.is_pending() && !has_changes)
      add(as_given(each));
  if (found.size() == 1)
    return found.front();
  for (const auto& each : cluster.pods())
    if (found.empty() && each.is_pending())
      names.push_back(each.pod->full_name());
  throw input_error{names.empty()
                      ? "name a pod; none is pending"
                      : "name a pod, or give -A for all; these are pending: " + model::listed(names, 5)};
}

std::string advice_on(model::control_plane& plane, const std::string& space, const std::string& name) {
  std::vector<std::string_view> near;
  for (const auto& each : plane.cluster().pods()) {
    if (!each.is_gone && each.pod->name == name && each.pod->namespace_name != space)
      return fmt::format("did you mean {}?", model::quoted(each.pod->full_name()));
    if (!each.is_gone && each.pod->namespace_name == space)
      near.emplace_back(each.pod->name);
  }
  const auto workloads = workloads_of(plane);
  for (const auto& each : workloads)
    if (each.namespace_name == space && each.name != name)
      near.emplace_back(each.name);
  return model::suggestion(name, near, "name one as NAMESPACE/NAME or KIND/NAME");
}

} // namespace

chosen_pod choose_pod(const tool_input& input, model::control_plane& plane, const std::string& typed) {
  const auto words = split(typed, '/');
  if (words.empty())
    return only_pod(input, plane);
  const auto& name = words.back();
  const auto kind = words.size() > 1 ? kind_named(words[words.size() - 2]) : "";
  if (words.size() > 3 || (words.size() == 3 && kind.empty()))
    refuse(typed, "NAME, NAMESPACE/NAME or KIND/NAME");
  if (const auto found = words.size() == 2 ? look_up(plane, "", words[0], name) : std::nullopt)
    return *found;
  const auto& space = words.size() == (kind.empty() ? 1U : 2U) ? input.home : words[0];
  if (const auto found = look_up(plane, kind, space, name))
    return *found;
  throw unknown_pod{
    fmt::format("the {} {} is not in the {}; {}", kind.empty() || kind == "Pod" ? "pod" : kind,
                model::quoted(space + '/' + name), input.is_live ? "cluster, or has finished" : "input",
                advice_on(plane, space, name))};
}

model::new_pod pod_of(const chosen_pod& named, model::control_plane& plane) {
  if (!named.workload)
    return named.pod.value_or(model::new_pod{});
  const auto& name = *named.workload;
  const auto& cluster = plane.cluster();
  std::vector<model::pod_id> own;
  for (const auto& each : plane.controllers().specs_of(name))
    std::ranges::copy_if(plane.controllers().owners().pods_of(each->id), std::back_inserter(own),
                         [&](auto id) { return cluster[id].is_active(); });
  std::ranges::stable_sort(own, {}, [&](auto id) {
    return std::pair{!cluster[id].is_pending(), !cluster[id].is_new};
  });
  if (!own.empty() && cluster[own.front()].is_pending())
    return as_given(cluster[own.front()]);
  for (const auto& each : plane.controllers().statuses()) {
    if (each.name != name || !each.refused)
      continue;
    if (const auto& why = each.refused->refused; why && !each.refused->pod)
      throw input_error{fmt::format("the API server refuses {}: {}", name.text(), why->message)};
    return *each.refused;
  }
  if (name.kind == "DaemonSet" && own.empty())
    throw input_error{name.text() + " has no pod, as it selects no node"};
  if (name.kind == "DaemonSet")
    return as_given(cluster[own.front()]);
  auto next = replicas_of(named, plane).make(1);
  next.refused = cluster.refusal_of(next);
  return next;
}

explain::replica_source replicas_of(const chosen_pod& named, model::control_plane& plane) {
  if (const auto& name = named.workload) {
    if (name->kind == "DaemonSet")
      throw input_error{"a DaemonSet has one pod on each node, and no replicas"};
    auto model = plane.controllers().template_of(*name);
    if (!model)
      throw input_error{name->text() + " has no pod template that can be read"};
    if (const auto owner = model->replica_set(); owner && !plane.cluster().objects().find(owner->key))
      plane.cluster().put(owner);
    const auto first = model->workload().first_ordinal + model->workload().replicas.value_or(0);
    return {name->text(), [own = std::make_shared<model::pod_template>(*model), first,
                           stem = name->name](std::size_t number) {
              return own->named(fmt::format("{}-more-{}", stem, number), first + number - 1);
            }};
  }
  const auto original = pod_of(named, plane);
  const auto& spec = original.pod->spec;
  if (std::ranges::any_of(spec.volume_claims, &model::claim_use::is_generated) ||
      std::ranges::any_of(spec.resource_claims, &model::claim_use::is_generated))
    throw input_error{original.pod->full_name() +
                      " has claims of its own; name its workload, as in deployment/NAME"};
  return {original.pod->full_name(), [original](std::size_t number) {
            auto copy = std::make_shared<model::pod>(explain::as_pending(*original.pod));
            copy->name += fmt::format("-more-{}", number);
            copy->uid = copy->full_name();
            return model::new_pod{std::move(copy), original.facts};
          }};
}

} // namespace usher::cli
