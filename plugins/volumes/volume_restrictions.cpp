#include "usher/plugins/volumes/volume_restrictions.hpp"

#include "usher/plugins/rivals.hpp"
#include "usher/plugins/volumes/claim_obstacles.hpp"
#include "usher/plugins/volumes/claims.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {
namespace {

using model::object_key;

/// How often the pods on existing nodes mount each claim.
class claim_uses final : public table_index {
public:
  std::int32_t of(const object_key& claim) const {
    const auto found = uses_.find(claim);
    return found == uses_.end() ? 0 : found->second;
  }

  void row_changed(const node_info& row) override {
    by_row_.resize(std::max<std::size_t>(by_row_.size(), row.row + 1));
    for (const auto& claim : std::exchange(by_row_[row.row], {}))
      if (--uses_[claim] == 0)
        uses_.erase(claim);
    if (row.node)
      for (const auto& placed : row.pods)
        for (const auto& claim : placed.pod->spec.volume_claims)
          if (!claim.is_generated)
            ++uses_[by_row_[row.row].emplace_back(volume_claim_key(*placed.pod, claim))];
  }

private:
  std::unordered_map<object_key, std::int32_t> uses_;
  std::vector<std::vector<object_key>> by_row_;
};

/// The pod's ReadWriteOncePod claims.
struct exclusive_claims {
  std::vector<object_key> keys;
  std::int32_t uses = 0; ///< By other pods.

  std::int32_t uses_by(std::span<const model::pod* const> pods) const {
    std::int32_t count = 0;
    for (const auto* pod : pods)
      for (const auto& claim : pod->spec.volume_claims)
        if (!claim.is_generated)
          count += static_cast<std::int32_t>(std::ranges::count(keys, volume_claim_key(*pod, claim)));
    return count;
  }
};

bool disks_clash(const model::pod& a, const model::pod& b) {
  for (const auto& ours : a.spec.disks)
    for (const auto& theirs : b.spec.disks)
      if (ours.id == theirs.id && !(ours.is_shareable && theirs.is_shareable))
        return true;
  return false;
}

} // namespace

pre_filter_result volume_restrictions::pre_filter(const model::pod& pod, const node_table& cluster) const {
  exclusive_claims note;
  for (const auto& wanted : pod.spec.volume_claims) {
    if (wanted.is_generated)
      continue;
    const auto* claim = cluster.find(volume_claim_key(pod, wanted));
    if (claim == nullptr)
      return {verdict::unresolvable(not_found("persistentvolumeclaim", wanted.name))};
    if (claim->as<model::volume_claim>().is_exclusive()) {
      note.keys.push_back(claim->key);
      note.uses += cluster.index<claim_uses>().of(claim->key);
    }
  }
  if (pod.spec.disks.empty() && note.uses == 0)
    return {verdict::skip()};
  return {.note = state::of(std::move(note))};
}

verdict volume_restrictions::filter(const subject& who, const node_info& node) const {
  if (!who.pod.spec.disks.empty() &&
      std::ranges::any_of(node.pods, [&](const placed_pod& each) { return disks_clash(who.pod, *each.pod); }))
    return verdict::unschedulable("node(s) had no available disk");
  const auto& claims = who.note.as<exclusive_claims>();
  auto ended =
    who.what_if.sum_removed(&claims, [&](const model::pod& pod) { return claims.uses_by(std::array{&pod}); });
  for (const auto& each : who.what_if.removed_elsewhere)
    ended += claims.uses_by({&each.pod, 1});
  if (claims.uses + claims.uses_by(who.what_if.added) > ended)
    return verdict::unschedulable(
      "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access "
      "mode already in-use by another pod");
  return {};
}

std::optional<signature> volume_restrictions::filter_signature(const model::pod& pod,
                                                               const state& note) const {
  return signature::with_pods(pod.spec.disks, note);
}

void volume_restrictions::list_interests(const rejection& earlier, interest_list& into) const {
  into.push_back({event::node_added | event::node_removed});
  into.push_back({event::placed_pod_removed, keys::has_volumes});
  add_interest_in_claims(earlier.pod, {}, into);
}

bool volume_restrictions::may_help(const rejection& earlier, const change& what) const {
  const auto& pod = earlier.pod;
  if (const auto* object = std::get_if<object_change>(&what))
    return is_claim_of(pod, object->key());
  if (earlier.note.empty()) // A claim is missing.
    return false;
  const auto& claims = earlier.note.as<exclusive_claims>();
  if (const auto* node = std::get_if<node_change>(&what))
    return node->after ? claims.uses == 0 : claims.uses > 0;
  const auto* gone = std::get<placement_change>(what).before.get();
  return disks_clash(pod, *gone) || claims.uses_by({&gone, 1}) > 0;
}

obstacles volume_restrictions::describe_refusal(const subject& who, const verdict& /*answer*/) const {
  return describe_unusable_claims(who);
}

describer volume_restrictions::describer_for(const subject& who) const {
  const volume_lookup lookup{who.nodes.objects()};
  obstacles in_use;
  for (const auto& use : who.pod.spec.volume_claims) {
    const auto* claim = content_of<model::volume_claim>(lookup.claim(who.pod, use));
    if (claim == nullptr || !claim->is_exclusive())
      continue;
    pod_places users;
    for (const auto& row : who.nodes.rows())
      for (const auto& pod : row.node ? rivals_on(who.pod, row) : std::vector<model::pod_ptr>{})
        if (is_claim_of(*pod, volume_claim_key(who.pod, use)))
          users.emplace_back(pod, row.node->name);
    if (!users.empty()) // To move the user would not help, and to stop it would harm it.
      in_use.push_back(held_by("exclusive " + use.name,
                               fmt::format("the claim {} is ReadWriteOncePod, and is in use by ", use.name),
                               users, {}));
  }
  return [who, in_use](const node_info& row, const verdict&) {
    auto found = in_use;
    for (const auto& disk : who.pod.spec.disks) {
      const auto clashes = [&](const model::disk& other) {
        return other.id == disk.id && !(disk.is_shareable && other.is_shareable);
      };
      if (const auto users = rivals_with(
            who.pod, row, [&](const auto& pod) { return std::ranges::any_of(pod.spec.disks, clashes); });
          !users.empty())
        found.push_back(held_by("disk " + disk.id, fmt::format("the disk {} is in use by ", disk.id), users,
                                {edit::moving(users)}));
    }
    return found;
  };
}

} // namespace usher::plugins
