#include "usher/explain/admission/pod_facts.hpp"

#include "usher/model/labels.hpp"

#include <boost/json/value.hpp>

#include <algorithm>

namespace usher::model {

namespace {

void read_annotations(const field& annotations, pod_facts& into) {
  if (annotations["kubernetes.io/config.mirror"] && into.kept_by == pod_facts::owner::nobody)
    into.kept_by = pod_facts::owner::kubelet;
  const auto cost = parse_integer(annotations["controller.kubernetes.io/pod-deletion-cost"].text());
  into.deletion_cost =
    static_cast<std::int32_t>(std::clamp<std::int64_t>(cost.value_or(0), INT32_MIN, INT32_MAX));
  for (const std::string_view pin : {"cluster-autoscaler.kubernetes.io/safe-to-evict=false",
                                     "karpenter.sh/do-not-disrupt=true", "karpenter.sh/do-not-evict=true"})
    if (const auto equals = pin.find('=');
        annotations[pin.substr(0, equals)].text() == pin.substr(equals + 1))
      into.pin = pin;
}

} // namespace

amount_map decode_amount_map(const field& mapping) {
  amount_map found;
  for (const auto& [name, value] : mapping.members())
    if (value)
      found.emplace(name, name == "cpu" || name.ends_with(".cpu") ? value.amount().milli()
                                                                  : value.amount().units());
  return found;
}

void fill_amounts(boost::json::value& amounts, const field& defaults) {
  for (const auto& [name, amount] : defaults.members())
    if (amount)
      amounts.as_object().emplace(name, *amount.json());
}

pod_facts facts_of(const field& pod) {
  using enum pod_facts::owner;
  const auto spec = pod["spec"];
  pod_facts found{.has_deadline = static_cast<bool>(spec["activeDeadlineSeconds"]),
                  .priority_class = spec["priorityClassName"].string()};
  if (const auto owner = controller_of(pod)) {
    found.owner_kind = (*owner)["kind"].text();
    found.owner_name = (*owner)["name"].text();
    found.kept_by = found.owner_kind == "DaemonSet" ? daemon_set
                    : found.owner_kind == "Node"    ? kubelet
                                                    : controller;
  }
  if (const auto annotations = pod["metadata"]["annotations"])
    read_annotations(annotations, found);
  for (const auto& condition : pod["status"]["conditions"].items())
    if (condition["type"].text() == "Ready")
      found.is_unready = condition["status"].text() != "True";
  return found;
}

std::shared_ptr<const std::vector<container_facts>> containers_of(const field& pod) {
  auto all = std::make_shared<std::vector<container_facts>>();
  for (const std::string_view list : {"containers", "initContainers"}) {
    for (const auto& container : pod["spec"][list].items()) {
      auto& added = all->emplace_back(container_facts{container["name"].string(),
                                                      decode_amount_map(container["resources"]["requests"]),
                                                      decode_amount_map(container["resources"]["limits"])});
      added.requests.insert(added.limits.begin(), added.limits.end());
      if (list == "initContainers")
        added.role =
          container["restartPolicy"].text() == "Always" ? container_role::sidecar : container_role::init;
    }
  }
  return all;
}

} // namespace usher::model
