#include "usher/plugins/volumes/volume_zone.hpp"

#include "usher/model/storage/in_tree.hpp"
#include "usher/plugins/volumes/claim_obstacles.hpp"
#include "usher/plugins/volumes/claims.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {
namespace {

/// Each beta key is followed by the one that took its place.
constexpr std::array topology_keys{model::beta_zone_label, model::zone_label, model::beta_region_label,
                                   model::region_label};

struct zone_rule {
  std::uint8_t key = 0; ///< A position in `topology_keys`.
  std::vector<std::string> values;

  bool admits(const model::label_set& labels) const {
    const auto* value = find_label(labels, topology_keys[key]);
    if (value == nullptr)
      value = find_label(labels, topology_keys[key | 1U]);
    return value != nullptr && std::ranges::find(values, *value) != values.end();
  }
};

using zone_rules = std::vector<zone_rule>;

bool admit(const zone_rules& rules, const model::node& node) {
  return std::ranges::none_of(topology_keys,
                              [&](auto key) { return find_label(node.labels, key) != nullptr; }) ||
         std::ranges::all_of(rules, [&](const zone_rule& each) { return each.admits(node.labels); });
}

verdict check_unbound(const volume_lookup& lookup, const model::volume_claim& claim) {
  if (claim.type.storage_class.empty())
    return verdict::unresolvable("PersistentVolumeClaim had no pv name and storageClass name");
  const auto* maker = lookup.class_of(claim);
  if (maker == nullptr)
    return verdict::unresolvable(not_found("storageclass.storage.k8s.io", claim.type.storage_class));
  return maker->waits_for_consumer ? verdict{} : verdict::unresolvable("PersistentVolume had no name");
}

verdict add_rules(const volume_lookup& lookup, const model::pod& pod, const model::claim_use& use,
                  zone_rules& into) {
  if (use.name.empty())
    return verdict::unresolvable("PersistentVolumeClaim had no name");
  const auto* claim = content_of<model::volume_claim>(lookup.claim(pod, use));
  if (claim == nullptr)
    return verdict::unresolvable(not_found("persistentvolumeclaim", use.name));
  if (claim->volume_name.empty())
    return check_unbound(lookup, *claim);
  const auto* volume = lookup.volume(claim->volume_name);
  if (volume == nullptr)
    return verdict::unresolvable(not_found("persistentvolume", claim->volume_name));
  for (std::size_t key = 0; key < topology_keys.size(); ++key)
    if (const auto* label = find_label(volume->labels, topology_keys[key]))
      if (auto values = model::split_zones(*label); !values.empty())
        into.push_back({static_cast<std::uint8_t>(key), std::move(values)});
  return {};
}

} // namespace

pre_filter_result volume_zone::pre_filter(const model::pod& pod, const node_table& cluster) const {
  const volume_lookup lookup{cluster.objects()};
  zone_rules rules;
  for (const auto& use : pod.spec.volume_claims)
    if (auto answer = use.is_generated ? verdict{} : add_rules(lookup, pod, use, rules); !answer.passed())
      return {std::move(answer)};
  if (rules.empty())
    return {verdict::skip()};
  return {.note = state::of(std::move(rules))};
}

verdict volume_zone::filter(const subject& who, const node_info& node) const {
  return admit(who.note.as<zone_rules>(), *node.node)
           ? verdict{}
           : verdict::unresolvable("node(s) had no available volume zone");
}

std::optional<signature> volume_zone::filter_signature(const model::pod& /*pod*/, const state& note) const {
  return signature::of(note);
}

void volume_zone::list_interests(const rejection& earlier, interest_list& into) const {
  into.push_back({event::node_added | event::node_updated});
  add_interest_in_claims(earlier.pod, {model::resource::volumes, model::resource::storage_classes}, into);
}

bool volume_zone::may_help(const rejection& earlier, const change& what) const {
  if (const auto* node = std::get_if<node_change>(&what)) {
    if (earlier.note.empty())
      return false;
    const auto& rules = earlier.note.as<zone_rules>();
    return admit(rules, *node->after) && !(node->before && admit(rules, *node->before));
  }
  const auto& object = std::get<object_change>(what);
  if (const auto* after = content_of<model::persistent_volume>(object.after))
    return !object.before || object.before->as<model::persistent_volume>().labels != after->labels;
  return object.key().kind == model::resource::storage_classes || is_claim_of(earlier.pod, object.key());
}

obstacles volume_zone::describe_refusal(const subject& who, const verdict& /*answer*/) const {
  return describe_unusable_claims(who);
}

obstacles volume_zone::describe_rejection(const subject& who, const node_info& node,
                                          const verdict& /*answer*/) const {
  obstacles found;
  for_each_claimed_volume(
    who, [&](const auto& key, const std::string& volume_name, const model::persistent_volume* volume) {
      for (const auto label :
           {model::zone_label, model::region_label, model::beta_zone_label, model::beta_region_label}) {
        const auto* wanted = volume != nullptr ? find_label(volume->labels, label) : nullptr;
        const auto* own = find_label(node.node->labels, label);
        if (wanted != nullptr && own != nullptr && std::ranges::count(model::split_zones(*wanted), *own) == 0)
          found.push_back(out_of_reach(key, volume_name, fmt::format("{}={}", label, *wanted), *node.node));
      }
    });
  return found;
}

} // namespace usher::plugins
