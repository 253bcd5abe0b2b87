#include "usher/plugins/volumes/node_volume_limits.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/indexes/node_local/storage_index.hpp"
#include "usher/plugins/volumes/claim_obstacles.hpp"
#include "usher/plugins/volumes/claims.hpp"

#include <fmt/core.h>

#include <set>

namespace usher::plugins {
namespace {

using model::volume_id;

struct wanted_volumes {
  /// One that no node has mounted is without its handle, so that pods with volumes of their own are alike.
  std::vector<volume_id> ids;
  verdict fault; ///< kube-scheduler reports a bad claim node by node.
  std::vector<std::string> required_drivers;
};

bool is_required(const std::string& driver, bool only_if_it_asks, const object_table& objects) {
  const auto* found = content_of<model::csi_driver>(objects[{model::resource::csi_drivers, "", driver}]);
  return found != nullptr && (!only_if_it_asks || found->is_required);
}

/// An in-tree disk needs no driver on a node that has not migrated its plugin. `drivers` may be null.
bool lacks_driver(const model::csi_node* drivers, const volume_id& volume) {
  if (drivers == nullptr)
    return volume.needs_migration_of.empty();
  return (volume.needs_migration_of.empty() || drivers->has_migrated(volume.needs_migration_of)) &&
         drivers->find(volume.driver) == nullptr;
}

verdict check_claims(const volume_lookup& lookup, const model::pod& pod) {
  for (const auto& use : pod.spec.volume_claims) {
    const auto& claim = lookup.claim(pod, use);
    if (!claim)
      return verdict::unresolvable(fmt::format("looking up PVC {}/{}: {}", pod.namespace_name, use.name,
                                               not_found("persistentvolumeclaim", use.name)));
    if (use.is_generated && claim->controller_uid != pod.uid)
      return verdict::error(not_owned("PVC", *claim, pod));
  }
  return {};
}

/// The distinct volumes of one driver that the pods on the node use. These may differ from its own.
std::vector<std::string_view> handles_in_use(const node_info& node, const std::string& driver) {
  std::vector<std::string_view> handles;
  for (const auto& [pod, volume] : storage_of(node).mounts) {
    const auto is_its_pod = [&uid = pod](const placed_pod& each) { return each.pod->uid == uid; };
    if (volume.driver == driver && std::ranges::any_of(node.pods, is_its_pod))
      handles.push_back(volume.handle);
  }
  std::ranges::sort(handles);
  handles.erase(std::unique(handles.begin(), handles.end()), handles.end());
  return handles;
}

bool exceeds(const node_info& node, const model::csi_node& drivers, const model::csi_node::driver& driver,
             const std::vector<volume_id>& wanted) {
  const auto& storage = storage_of(node);
  if (!driver.limit ||
      std::cmp_less_equal(storage.mounts.size() + storage.attachments.size() + wanted.size(), *driver.limit))
    return false;
  const auto in_use = handles_in_use(node, driver.name);
  const auto is_extra = [&](const volume_id& each) {
    return each.driver == driver.name && drivers.limit_for(each) &&
           !std::ranges::binary_search(in_use, std::string_view{each.handle});
  };
  const auto added = std::ranges::count_if(wanted, is_extra);
  return added > 0 &&
         std::ssize(in_use) + std::ranges::count_if(storage.attachments, is_extra) + added > *driver.limit;
}

bool shares_a_claim(const model::pod& a, const model::pod& b) {
  return std::ranges::any_of(a.spec.volume_claims,
                             [&](const auto& use) {
                               return a.namespace_name == b.namespace_name &&
                                      std::ranges::count(b.spec.volume_claims, use) > 0;
                             }) ||
         std::ranges::find_first_of(a.spec.attached_disks, b.spec.attached_disks) !=
           a.spec.attached_disks.end();
}

/// Whether the change may alter what some pod's volumes count as.
bool changes_a_count(const object_change& what) {
  using enum model::resource;
  const auto volume_of = [](const model::object_ptr& any) {
    return any->as<model::volume_claim>().volume_name;
  };
  switch (what.key().kind) {
  case csi_nodes:
  case storage_classes:
    return true;
  case volume_attachments:
    return !what.after;
  case volumes:
    return !what.before || !what.after;
  case volume_claims:
    return what.before && (!what.after || volume_of(what.before) != volume_of(what.after));
  default:
    return false;
  }
}

} // namespace

pre_filter_result node_volume_limits::pre_filter(const model::pod& pod, const node_table& cluster) const {
  if (pod.spec.volume_claims.empty() && pod.spec.attached_disks.empty())
    return {verdict::skip()};
  const volume_lookup lookup{cluster.objects()};
  wanted_volumes note{lookup.attached_for(pod), check_claims(lookup, pod)};
  const auto* index = cluster.index_if_built<storage_index>();
  for (auto& id : note.ids) {
    if (index == nullptr || !index->is_mounted(id))
      id.handle.clear();
    if (requires_drivers_ && is_required(id.driver, only_those_that_ask_, cluster.objects()))
      note.required_drivers.push_back(id.driver);
  }
  return {.note = state::of(std::move(note))};
}

verdict node_volume_limits::filter(const subject& who, const node_info& node) const {
  const auto& [wanted, fault, required] = who.note.as<wanted_volumes>();
  const auto* drivers = content_of<model::csi_node>(storage_of(node).drivers);
  if (!fault.passed())
    return fault;
  for (const auto& each : wanted)
    if (std::ranges::count(required, each.driver) > 0 && lacks_driver(drivers, each))
      return verdict::unschedulable(each.driver + " CSI driver is not installed on the node");
  if (drivers != nullptr)
    for (const auto& driver : drivers->drivers)
      if (exceeds(node, *drivers, driver, wanted))
        return verdict::unschedulable("node(s) exceed max volume count");
  return {};
}

std::optional<signature> node_volume_limits::filter_signature(const model::pod& /*pod*/,
                                                              const state& note) const {
  return signature::with_pods(note);
}

void node_volume_limits::list_interests(const rejection& /*earlier*/, interest_list& into) const {
  into.push_back({event::node_added | event::object_changed});
  into.push_back({event::placed_pod_added | event::placed_pod_removed, keys::has_volumes});
}

bool node_volume_limits::may_help(const rejection& earlier, const change& what) const {
  if (const auto* placed = std::get_if<placement_change>(&what))
    return placed->after
             ? shares_a_claim(earlier.pod, *placed->after)
             : !placed->before->spec.volume_claims.empty() || !placed->before->spec.attached_disks.empty();
  const auto* object = std::get_if<object_change>(&what);
  return object == nullptr || is_claim_of(earlier.pod, object->key()) || changes_a_count(*object) ||
         (requires_drivers_ && object->key().kind == model::resource::csi_drivers);
}

// -- Numbers for explain ------------------------------------------------------------------------------------

namespace {

obstacle without_driver(const std::string& driver, const std::string& node) {
  const auto install = [driver, node](model::pod& /*pod*/, editable_cluster& cluster) {
    const model::object_key key{model::resource::csi_nodes, "", node};
    const auto* known = content_of<model::csi_node>(cluster.nodes().objects()[key]);
    auto drivers = known != nullptr ? *known : model::csi_node{};
    drivers.drivers.push_back({driver});
    cluster.put(std::make_shared<const model::object>(model::object{key, std::move(drivers)}));
  };
  return {"driver " + driver,
          "does not have the CSI driver " + driver,
          {{fmt::format("install the CSI driver {} on {}", driver, node), 2, install}}};
}

} // namespace

describer node_volume_limits::describer_for(const subject& who) const {
  const auto wanted = volume_lookup{who.nodes.objects()}.attached_for(who.pod);
  return [who, wanted](const node_info& row, const verdict& answer) {
    if (answer.code == code::unresolvable)
      return describe_unusable_claims(who);
    if (const auto reason = answer.message(); reason.ends_with("not installed on the node"))
      return obstacles{without_driver(reason.substr(0, reason.find(' ')), row.node->name)};
    const auto& storage = storage_of(row);
    const auto* drivers = content_of<model::csi_node>(storage.drivers);
    obstacles found;
    for (const auto& driver : drivers != nullptr ? drivers->drivers : decltype(drivers->drivers){}) {
      std::set<std::string_view> handles;
      const auto add = [&](const model::volume_id& each) {
        if (each.driver == driver.name)
          handles.insert(each.handle);
      };
      std::ranges::for_each(storage.attachments, add);
      std::ranges::for_each(storage.mounts, add, &mounted_volume::volume);
      const auto attached = handles.size();
      std::ranges::for_each(wanted, add);
      if (driver.limit && handles.size() > attached && std::cmp_greater(handles.size(), *driver.limit))
        found.push_back(
          {"attachments " + driver.name, fmt::format("needs {} of {}; it has {} of its {}",
                                                     model::counted(handles.size() - attached, "more volume"),
                                                     driver.name, attached, *driver.limit)});
    }
    return found;
  };
}

} // namespace usher::plugins
