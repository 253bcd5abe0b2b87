#include "usher/model/decode.hpp"
#include "usher/model/decode/decode_extras.hpp"

#include <algorithm>

namespace usher::model {
namespace {

resource_list decode_allocatable(const field& status) {
  resource_list result;
  for (const auto& [name, value] : status[status["allocatable"] ? "allocatable" : "capacity"].members())
    result.add(name,
               std::min(boundless - 1, name == "cpu" ? value.amount().milli() : value.amount().units()));
  return result;
}

std::vector<cached_image> decode_images(const field& list) {
  std::vector<std::tuple<std::string_view, std::size_t, std::int64_t>> named; // The first of a name counts.
  for (const auto& image : list.items())
    for (const auto bytes = image["sizeBytes"].integer(); const auto& name : image["names"].items())
      named.emplace_back(name.text(), named.size(), std::max<std::int64_t>(0, bytes));
  std::ranges::sort(named);
  std::vector<cached_image> images;
  images.reserve(named.size());
  for (const auto& [name, position, bytes] : named)
    if (images.empty() || images.back().name != name)
      images.push_back({std::string{name}, bytes});
  return images;
}

node_conditions decode_conditions(const field& list) {
  node_conditions bad;
  for (const auto& condition : list.items()) {
    const auto type = condition["type"].text();
    const auto status = condition["status"].text();
    bad.not_ready |= type == "Ready" && status != "True";
    bad.network_unavailable |= type == "NetworkUnavailable" && status != "False";
    bad.memory_pressure |= type == "MemoryPressure" && status == "True";
    bad.disk_pressure |= type == "DiskPressure" && status == "True";
    bad.pid_pressure |= type == "PIDPressure" && status == "True";
  }
  return bad;
}

} // namespace

node decode_node(const field& object, const extras& kept) {
  const auto spec = object["spec"];
  node result{.name = object["metadata"]["name"].required_string(),
              .labels = decode_labels(object["metadata"]["labels"]),
              .unschedulable = spec["unschedulable"].boolean(),
              .conditions = decode_conditions(object["status"]["conditions"]),
              .allocatable = decode_allocatable(object["status"]),
              .images = decode_images(object["status"]["images"])};
  for (const auto& mark : spec["taints"].items())
    result.taints.push_back({mark["key"].string(), mark["value"].string(), decode_effect(mark["effect"])});
  result.declared_features = object["status"]["declaredFeatures"].strings();
  std::ranges::sort(result.declared_features);
  decode_extras(object, kept, result);
  return result;
}

taint_effect decode_effect(const field& effect) {
  if (effect.text().empty())
    return taint_effect::any;
  return static_cast<taint_effect>(1 + effect.one_of({"NoSchedule", "PreferNoSchedule", "NoExecute"}));
}

} // namespace usher::model
