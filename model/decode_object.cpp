#include "usher/model/decode.hpp"

#include <algorithm>

namespace usher::model {
namespace {

namespace_labels decode_namespace(const field& metadata) {
  auto labels = decode_labels(metadata["labels"]);
  if (find_label(labels, namespace_name_label) == nullptr) // An API server adds it.
    labels.insert(std::ranges::lower_bound(labels, namespace_name_label, {}, &label::key),
                  {std::string{namespace_name_label}, metadata["name"].string()});
  return {std::move(labels)};
}

disruption_budget decode_budget(const field& source) {
  disruption_budget result{decode_label_selector(source["spec"]["selector"]),
                           source["status"]["disruptionsAllowed"].integer_in(INT32_MIN, INT32_MAX)};
  for (const auto& [name, since] : source["status"]["disruptedPods"].members())
    result.disrupted_pods.emplace_back(name);
  std::ranges::sort(result.disrupted_pods);
  return result;
}

decltype(object::content) decode_content(const field& source, resource kind) {
  const auto spec = source["spec"];
  switch (kind) {
  case resource::namespaces:
    return decode_namespace(source["metadata"]);
  case resource::services:
  case resource::replication_controllers: // Its selector defaults to the labels of its pods.
    return workload{label_selector::of(
      decode_labels(spec["selector"] ? spec["selector"] : spec["template"]["metadata"]["labels"]))};
  case resource::replica_sets:
  case resource::stateful_sets:
    return workload{decode_label_selector(spec["selector"])};
  case resource::disruption_budgets:
    return decode_budget(source);
  case resource::volume_claims:
    return volume_claim{std::ranges::count(spec["accessModes"].strings(), "ReadWriteOncePod") > 0};
  case resource::nodes:
  case resource::pods:
    break;
  }
  throw std::logic_error{"nodes and pods have decoders of their own"};
}

} // namespace

object decode_object(const field& source, resource kind) {
  const auto metadata = source["metadata"];
  object_key key{kind, metadata["namespace"].string(), metadata["name"].required_string()};
  if (kind == resource::namespaces)
    key.namespace_name.clear();
  else if (key.namespace_name.empty())
    key.namespace_name = "default";
  return {std::move(key), decode_content(source, kind)};
}

} // namespace usher::model
