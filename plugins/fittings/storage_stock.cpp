#include "usher/plugins/fittings/storage_stock.hpp"

#include "usher/model/node.hpp"
#include "usher/model/wire.hpp"
#include "usher/plugins/fittings/sets_by_key.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

using model::persistent_volume;

/// Drivers for local disks have keys of their own, such as `topology.topolvm.io/node`.
bool names_a_host(std::string_view key) {
  return std::ranges::any_of(std::array{"hostname", "host", "node", "nodename", "nodeid"},
                             [&](const char* ending) { return key.ends_with(ending); });
}

/// A selected node has one of these labels. Nothing if it need not have any host label.
std::optional<std::vector<std::string>> hosts_of(const model::node_selector& nodes) {
  if (!nodes.terms)
    return std::nullopt;
  std::vector<std::string> hosts;
  for (const auto& term : *nodes.terms) {
    const auto pin = std::ranges::find_if(term.labels.requirements, [](const auto& each) {
      return each.op == model::selector_operator::in && names_a_host(each.key);
    });
    if (pin == term.labels.requirements.end())
      return std::nullopt;
    for (const auto& value : pin->values)
      hosts.push_back(pin->key + '=' + value);
  }
  return hosts;
}

} // namespace

bool is_smaller_volume::operator()(const model::object_ptr& a, const model::object_ptr& b) const {
  return std::tie(a->as<persistent_volume>().bytes, a->key.name) <
         std::tie(b->as<persistent_volume>().bytes, b->key.name);
}

bool is_smaller_volume::operator()(const model::object_ptr& a, std::int64_t bytes) const {
  return a->as<persistent_volume>().bytes < bytes;
}

bool has_earlier_name::operator()(const model::object_ptr& a, const model::object_ptr& b) const {
  return std::tie(a->key.name, a->key.namespace_name) < std::tie(b->key.name, b->key.namespace_name);
}

std::vector<std::string> host_labels_of(const model::node& node) {
  std::vector<std::string> hosts;
  for (const auto& [key, value] : node.labels)
    if (names_a_host(key))
      hosts.push_back(key + '=' + value);
  return hosts;
}

std::vector<std::string> storage_stock::file(const model::object_ptr& object, bool is_added) {
  const auto file_by_host = [&](auto& sets, std::vector<std::string> hosts) {
    for (const auto& host : hosts)
      set_membership(sets, host, object, is_added);
    return hosts;
  };
  if (const auto* room = content_of<model::storage_capacity>(object)) {
    if (auto hosts = hosts_of(room->nodes))
      return file_by_host(local_capacities_, std::move(*hosts));
    set_membership(shared_capacities_, room->storage_class, object, is_added);
  }
  const auto* volume = content_of<persistent_volume>(object);
  if (volume == nullptr || object->terminating)
    return {};
  if (volume->claim) {
    set_membership(set_aside_, volume->claim->namespace_name + '/' + volume->claim->name, object, is_added);
  } else if (volume->is_available) {
    if (auto hosts = hosts_of(volume->nodes))
      return file_by_host(local_volumes_, std::move(*hosts));
    auto& groups = shared_volumes_[volume->type.storage_class];
    set_membership(groups, model::wire::encode(volume->nodes), object, is_added);
    if (groups.empty())
      shared_volumes_.erase(volume->type.storage_class);
  }
  return {};
}

const storage_stock::volume_set& storage_stock::local_volumes(const std::string& host) const {
  return set_at(local_volumes_, host);
}

const storage_stock::capacity_set& storage_stock::local_capacities(const std::string& host) const {
  return set_at(local_capacities_, host);
}

const storage_stock::volume_groups& storage_stock::shared_volumes(const std::string& storage_class) const {
  return set_at(shared_volumes_, storage_class);
}

const storage_stock::capacity_set& storage_stock::shared_capacities(const std::string& storage_class) const {
  return set_at(shared_capacities_, storage_class);
}

const storage_stock::volume_set& storage_stock::set_aside_for(const model::object_key& claim) const {
  return set_at(set_aside_, claim.full_name());
}

} // namespace usher::plugins
