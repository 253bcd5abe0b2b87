#include "usher/model/decode/decode_extras.hpp"

#include "usher/model/decode/decode_move_facts.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <algorithm>

namespace usher::model {
namespace json = boost::json;
namespace {

label_set decode_annotations(const field& source, const name_set& wanted) {
  if (wanted.empty())
    return {};
  std::vector<label_view> found;
  for (const auto& [key, value] : source["metadata"]["annotations"].members())
    if (wanted.contains(key))
      found.push_back({key, value.text()});
  std::ranges::sort(found, {}, &label_view::key);
  return label_set::of(found);
}

/// As in kube-scheduler's cache, it does not say its kind.
json::object untyped_copy(const field& source) {
  json::object copy;
  for (const auto& [key, member] : source.members())
    if (member && key != "kind" && key != "apiVersion")
      copy[key] = *member.json();
  return copy;
}

whole_object whole_pod(const field& source, const pod& decoded) {
  auto copy = untyped_copy(source);
  auto& metadata = copy.at("metadata").as_object();
  metadata["namespace"] = decoded.namespace_name; // A manifest may lack these two.
  metadata["uid"] = decoded.uid;
  return whole_object{json::serialize(copy)};
}

void note_resources(const field& resources, pod_details& into) {
  for (const auto* side : {"requests", "limits"}) {
    for (const auto& [name, amount] : resources[side].members()) {
      if ((name == "cpu" || name == "memory") && amount.amount() > quantity{})
        into.is_best_effort = false;
      if (is_extended_resource(name) && std::ranges::count(into.extended_resources, name) == 0)
        into.extended_resources.emplace_back(name);
    }
  }
}

pod_details decode_details(const field& source) {
  pod_details details{.is_best_effort = true};
  for (const auto& owner : source["metadata"]["ownerReferences"].items())
    if (owner["controller"].boolean())
      details.controller_uid = owner["uid"].string();
  note_resources(source["spec"]["resources"], details);
  for (const auto* list : {"initContainers", "containers"})
    for (const auto& container : source["spec"][list].items())
      note_resources(container["resources"], details);
  return details;
}

} // namespace

void decode_extras(const field& source, const extras& kept, pod& into) {
  into.annotations = decode_annotations(source, kept.pod_annotations);
  const bool is_pending = into.node_name.empty();
  const bool is_surely_whole = kept.whole_placed_pods || (is_pending && kept.whole_pods.has_all);
  if (!kept.pod_details && !is_surely_whole && (!is_pending || kept.managed_resources.empty()))
    return;

  auto details = decode_details(source);
  details.started_at_unknown_time =
    !is_pending && into.started_at == INT64_MAX && source["status"]["phase"].text() != "Pending";
  if (kept.move_facts)
    details.moves.edit() = decode_move_facts(source);
  const auto names_one_of = [&](const name_set& resources) {
    return is_pending && std::ranges::any_of(details.extended_resources,
                                             [&](const auto& name) { return resources.contains(name); });
  };
  const auto is_requested = [&](const std::string& name) { return into.spec.uses.request[name] > 0; };
  if (is_surely_whole || names_one_of(kept.whole_pods)) {
    into.whole = whole_pod(source, into);
    if (is_pending) // An extender may go by any of them, so a change has to wake the pod.
      into.annotations = decode_annotations(source, name_set::all());
  } else if (!kept.pod_details && !names_one_of(kept.managed_resources) &&
             std::ranges::none_of(kept.managed_resources.names, is_requested)) {
    return;
  }
  into.details.held = std::make_shared<const pod_details>(std::move(details));
}

void decode_extras(const field& source, const extras& kept, node& into) {
  into.annotations = decode_annotations(source, kept.node_annotations);
  if (kept.whole_nodes)
    into.whole = whole_object{json::serialize(untyped_copy(source))};
}

void decode_extras(const field& source, const extras& kept, object& into) {
  if (!kept.object_metadata)
    return;
  into.labels = decode_labels(source["metadata"]["labels"]);
  into.annotations = decode_annotations(source, name_set::all());
}

} // namespace usher::model
