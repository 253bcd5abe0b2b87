#include "usher/plugins/framework/change_keys.hpp"

#include "usher/model/base/hash.hpp"

namespace usher::plugins {
namespace {

void add_keys(const model::pod& pod, key_list& into) {
  into.push_back(keys::of_namespace(pod.namespace_name));
  for (std::size_t i = 0; i < pod.labels.size(); ++i)
    into.push_back(pod.labels.hash_at(i));
}

void add_keys(const placement_change& what, key_list& into) {
  into.push_back(keys::of_node(what.node));
  if (what.is_nomination)
    into.push_back(keys::is_nomination);
  for (const auto* pod : {what.before.get(), what.after.get()}) {
    if (pod == nullptr)
      continue;
    add_keys(*pod, into);
    const auto& spec = pod->spec;
    if (!spec.volume_claims.empty() || !spec.disks.empty() || !spec.attached_disks.empty())
      into.push_back(keys::has_volumes);
    if (!spec.uses.ports.empty())
      into.push_back(keys::has_ports);
    if (!spec.affinity_terms.empty())
      into.push_back(keys::has_affinity_terms);
  }
}

void add_keys(const object_change& what, key_list& into) {
  into.insert(into.end(), {keys::of_kind(what.key().kind), keys::of_object(what.key())});
  for (const auto* version : {&what.before, &what.after})
    if (const auto* volume = content_of<model::persistent_volume>(*version))
      into.push_back(volume->claim ? keys::of_object(model::resource::volume_claims,
                                                     volume->claim->namespace_name, volume->claim->name)
                                   : keys::free_volume);
  if (const auto* claim = content_of<model::resource_claim>(what.before);
      claim != nullptr && (claim->allocation || !what.after))
    into.push_back(keys::freed_devices);
}

} // namespace

change_key keys::of_label(std::string_view key, std::string_view value) {
  return model::label_hash({key, value});
}

change_key keys::of_namespace(std::string_view name) {
  return model::hash_bytes(name, 1);
}

change_key keys::of_node(std::string_view name) {
  return model::hash_bytes(name, 2);
}

change_key keys::of_kind(model::resource kind) {
  return model::hash_of(kind);
}

change_key keys::of_object(model::resource kind, std::string_view namespace_name, std::string_view name) {
  return model::hash_bytes(name, model::hash_bytes(namespace_name, of_kind(kind)));
}

key_list keys_of(const model::pod& pod) {
  key_list all{keys::any};
  add_keys(pod, all);
  return all;
}

key_list keys_of(const change& what) {
  key_list all{keys::any};
  if (const auto* placed = std::get_if<placement_change>(&what))
    add_keys(*placed, all);
  else if (const auto* object = std::get_if<object_change>(&what))
    add_keys(*object, all);
  else if (const auto* node = std::get_if<node_change>(&what))
    all.push_back(keys::of_node(node->name()));
  return all;
}

} // namespace usher::plugins
