#include "usher/actors/cluster/memory_volumes.hpp"

#include "usher/model/storage/in_tree.hpp"

namespace usher::actors {

model::object_ptr bound_to(const model::object& claim, const std::string& volume) {
  auto bound = std::make_shared<model::object>(claim);
  auto& content = std::get<model::volume_claim>(bound->content);
  content.volume_name = volume;
  content.is_bound = true;
  return bound;
}

model::object_ptr provisioned_for(const model::object& claim, const std::string& provisioner,
                                  const model::node& node, const model::csi_node* drivers) {
  const auto& wanted = claim.as<model::volume_claim>();
  const auto name = "pvc-" + (claim.uid.empty() ? claim.key.full_name() : claim.uid);
  model::persistent_volume volume{.modes = wanted.modes,
                                  .type = wanted.type,
                                  .bytes = wanted.bytes.value_or(0),
                                  .claim = {{claim.key.namespace_name, claim.key.name, claim.uid}},
                                  .is_csi = true,
                                  .id = model::provisional_id(provisioner, name)};
  model::label_set topology;
  if (const auto* driver = drivers != nullptr ? drivers->find(volume.id.driver) : nullptr)
    for (const auto& key : driver->topology_keys)
      if (const auto* value = find_label(node.labels, key))
        topology.push_back({key, *value});
  if (!topology.empty())
    volume.nodes.terms.emplace().push_back({model::label_selector::of(topology)});
  return std::make_shared<const model::object>(
    model::object{{model::resource::volumes, "", name}, std::move(volume)});
}

model::object_ptr with_devices_prepared(const model::object& claim) {
  const auto& status = claim.as<model::resource_claim>();
  if (!status.allocation)
    return nullptr;
  auto conditions = status.conditions;
  for (const auto& each : status.allocation->devices)
    for (const auto& type : each.conditions.needed)
      if (status.find_condition(each, type) == nullptr)
        conditions.push_back({each.driver, each.pool, each.device, each.share_id, type});
  if (conditions.size() == status.conditions.size())
    return nullptr;
  auto prepared = std::make_shared<model::object>(claim);
  std::get<model::resource_claim>(prepared->content).conditions = std::move(conditions);
  return prepared;
}

} // namespace usher::actors
