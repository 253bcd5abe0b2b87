#include "usher/plugins/fragmentation/device_requests.hpp"

#include "usher/plugins/devices/device_counts.hpp"
#include "usher/plugins/devices/extended_resources.hpp"

namespace usher::plugins {
namespace {

std::int32_t narrowed(std::int64_t count) {
  return static_cast<std::int32_t>(std::min<std::int64_t>(count, INT32_MAX));
}

void add_claim(const model::resource_claim& claim, const object_table& objects,
               std::vector<wanted_devices>& into) {
  for (const auto& request : claim.requests) {
    const auto first = into.size();
    for (const auto& demand :
         claim.allocation ? std::span{&chosen_demand(request, claim), 1} : std::span{request.choices}) {
      const auto* of_class =
        content_of<model::device_class>(objects[{model::resource::device_classes, "", demand.class_name}]);
      if (of_class != nullptr && !demand.is_admin)
        into.push_back({{},
                        of_class,
                        &demand,
                        narrowed(demand.count.value_or(demand_shape::whole_node)),
                        into.size() > first,
                        claim.allocation.has_value()});
    }
  }
}

} // namespace

std::uint64_t wanted_devices::kind_key() const {
  auto key = model::hash_bytes(resource, of_class != nullptr ? 1 : 0);
  if (of_class != nullptr)
    key = model::hash_of(of_class->selectors, key);
  return demand != nullptr ? model::hash_of(demand->selectors, key) : key;
}

device_kind wanted_devices::kind() const {
  device_kind result{kind_key(), std::string{resource}, of_class != nullptr};
  if (of_class != nullptr)
    result.selectors = of_class->selectors;
  if (demand != nullptr)
    std::ranges::copy(demand->selectors, std::back_inserter(result.selectors));
  return result;
}

std::vector<model::named_amount> wanted_devices::capacity() const {
  return demand != nullptr ? demand->capacity : std::vector<model::named_amount>{};
}

bool may_want_devices(const model::pod& pod) {
  return !pod.spec.resource_claims.empty() || !pod.spec.uses.request.scalars.empty();
}

pod_devices devices_wanted_by(const model::pod& pod, const object_table& objects,
                              const device_features& enabled) {
  pod_devices found;
  for (const auto& [name, amount] : pod.spec.uses.request.scalars)
    if (amount > 0 && model::may_be_devices(name))
      found.wanted.push_back(
        {name,
         enabled.extended_resources ? content_of<model::device_class>(class_behind(name, objects)) : nullptr,
         nullptr, narrowed(amount)});
  for (const auto& use : pod.spec.resource_claims) {
    if (use.is_awaited)
      continue;
    model::object_key key{model::resource::resource_claims, pod.namespace_name, use.name};
    if (const auto* claim = content_of<model::resource_claim>(objects[key]))
      add_claim(*claim, objects, found.wanted);
    else if (!found.missing_claim)
      found.missing_claim = std::move(key);
  }
  return found;
}

} // namespace usher::plugins
