#include "usher/explain/state/volume_attacher.hpp"

#include <algorithm>

namespace usher::model {

namespace {

bool is_attached_to_one_node(const persistent_volume& volume, const object_store& objects) {
  // A provisioner's name with a slash, such as `rancher.io/local-path`, is no CSI driver's.
  const auto& name = volume.id.driver;
  if (volume.modes == 0 || (volume.modes & many_nodes) != 0 || name.empty() || name.find('/') != name.npos)
    return false;
  const auto driver = objects.find({resource::csi_drivers, "", name});
  return !driver || driver->as<csi_driver>().attaches;
}

} // namespace

volume_attacher::user* volume_attacher::add_user(pod_id id, const pod& bound, const object_store& objects) {
  std::vector<mount> mounts;
  for (const auto& use : bound.spec.volume_claims) {
    const auto claim = objects.find({resource::volume_claims, bound.namespace_name, use.name});
    if (const auto found =
          claim ? objects.find({resource::volumes, "", claim->as<volume_claim>().volume_name}) : nullptr;
        found && is_attached_to_one_node(found->as<persistent_volume>(), objects))
      mounts.push_back({use.name, &volumes_[found->key.name]});
  }
  return mounts.empty() ? nullptr : &(users_[id] = {bound.node_name, std::move(mounts)});
}

void volume_attacher::count_in(const user& own) {
  for (const auto& each : own.mounts)
    ++each.of->users_by_node[own.node];
}

bool volume_attacher::try_to_attach(pod_id id, user& own) {
  const auto elsewhere = std::ranges::find_if(own.mounts, [&](const mount& each) {
    return !each.of->users_by_node.empty() && !each.of->users_by_node.contains(own.node);
  });
  own.awaited = elsewhere == own.mounts.end() ? nullptr : &*elsewhere;
  if (own.awaited != nullptr)
    own.awaited->of->waiting.insert(id);
  else
    count_in(own);
  return own.awaited == nullptr;
}

void volume_attacher::add_running(pod_id id, const pod& running, const object_store& objects) {
  if (const auto* own = add_user(id, running, objects))
    count_in(*own);
}

bool volume_attacher::attach(pod_id id, const pod& bound, const object_store& objects) {
  auto* own = add_user(id, bound, objects);
  return own == nullptr || try_to_attach(id, *own);
}

std::vector<pod_id> volume_attacher::detach(pod_id id) {
  const auto entry = users_.extract(id);
  if (!entry)
    return {};
  const auto& own = entry.mapped();
  if (own.awaited != nullptr) {
    own.awaited->of->waiting.erase(id);
    return {};
  }
  std::set<pod_id> woken;
  for (const auto& each : own.mounts) {
    if (auto& users = each.of->users_by_node; --users[own.node] == 0)
      users.erase(own.node);
    if (each.of->users_by_node.empty())
      woken.merge(each.of->waiting);
  }
  std::vector<pod_id> started;
  for (const auto other : woken)
    if (try_to_attach(other, users_.at(other)))
      started.push_back(other);
  return started;
}

std::string_view volume_attacher::awaited_claim(pod_id id) const {
  const auto found = users_.find(id);
  return found != users_.end() && found->second.awaited != nullptr
           ? std::string_view{found->second.awaited->claim}
           : std::string_view{};
}

} // namespace usher::model
