#include "usher/scheduling/gangs/classify_member.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/indexes/pods/group_members.hpp"
#include "usher/plugins/runtime/policies.hpp"
#include "usher/scheduling/gangs/member_agreement.hpp"
#include "usher/scheduling/gangs/minimum.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::scheduling {
namespace {

stand_by for_more_members(const membership& in, std::int32_t minimum) {
  // It gives no count of those that are there, which each arrival would outdate on all the others.
  return {in.refusal(fmt::format(
    "waiting for minCount pods from a gang to appear in scheduling queue: the pod group {} needs {}",
    model::quoted(in.key.name), minimum))};
}

std::string why_missing(const membership& in, const plugins::node_table& cluster) {
  const auto name = model::quoted(in.key.name);
  if (const auto* marker = content_of<model::pod_group>(cluster.objects()[{in.key.kind}]);
      marker != nullptr && !marker->terms.unreadable.empty())
    return fmt::format("usher cannot read the pod group {}: {}", name, marker->terms.unreadable);
  if (in.key.kind == model::resource::volcano_groups && cluster.objects_of(in.key.kind).empty())
    return fmt::format(
      "usher cannot read the pod group {}: the cluster does not serve {}; install its definition", name,
      declare(in.key.kind).full_name());
  return fmt::format("waiting for pods's pod group {} to appear in scheduling queue", name);
}

/// What keeps the group from having a turn, whatever its members.
std::optional<plugins::failure> objection_to(const plugins::profile& profile, const model::pod& member,
                                             const membership& in, const plugins::node_table& cluster) {
  if (!in.group)
    return in.refusal(why_missing(in, cluster));
  const auto& terms = in.group->as<model::pod_group>().terms;
  if (!terms.unreadable.empty())
    return in.refusal(
      fmt::format("usher cannot read the pod group {}: {}", model::quoted(in.key.name), terms.unreadable));
  if (!terms.unsupported.empty())
    return in.refusal(fmt::format("usher does not support {}, which the pod group {} has", terms.unsupported,
                                  model::quoted(in.key.name)));
  if (profile.queueing.plugin != nullptr)
    if (auto message = profile.queueing->why_held_back(member, cluster); !message.empty())
      return in.refusal(std::move(message));
  return std::nullopt;
}

stand_by for_role(const membership& in, const std::string& role) {
  return {in.refusal(fmt::format(
    "waiting for more pods with the role {} to appear: the pod group {} has a minTaskMember for it",
    model::quoted(role), model::quoted(in.key.name)))};
}

} // namespace

plugins::failure membership::refusal(std::string message) const {
  return {.message = std::move(message),
          .rejected_by = {plugins::just(plugin.id), plugins::just(plugin.id)},
          .nominated_node = ""};
}

plugins::plugin_states membership::notes(plugins::gang_plugin::note what) const {
  return {{{plugin.id, plugins::state::of(std::move(what))}}};
}

std::optional<membership> membership_of(const plugins::profile& profile, const model::pod& pod,
                                        const plugins::node_table& cluster) {
  auto key = group_of(pod);
  if (!key || uses_workload_api(pod))
    return std::nullopt;
  // Without an add-on's API its label or annotation means nothing, unless the pod has asked for Volcano.
  if (key->kind != model::resource::pod_groups && cluster.objects_of(key->kind).empty() &&
      !(key->kind == model::resource::volcano_groups && pod.spec.scheduler_name == model::volcano_scheduler))
    return std::nullopt;
  const auto plugin = plugins::gang_plugin::of(profile, key->kind);
  if (!plugin)
    return std::nullopt;
  auto group = cluster.objects()[*key];
  return membership{std::move(*key), std::move(group), *plugin};
}

std::vector<plugins::gang::placed_member> members_on_nodes(const model::object_key& group,
                                                           const plugins::node_table& cluster) {
  std::vector<plugins::gang::placed_member> found;
  for (const auto& [uid, member] : cluster.index<plugins::group_members>().of(group))
    found.push_back({member.first, &cluster.rows()[member.second]});
  return found;
}

std::size_t count_members_on_nodes(const model::object_key& group, const plugins::node_table& cluster) {
  return cluster.index<plugins::group_members>().of(group).size();
}

std::size_t count_towards_minimum(const model::object_key& group, const plugins::node_table& cluster) {
  return cluster.index<plugins::group_members>().count(group);
}

plugins::gang gang_of(model::object_ptr group, const plugins::node_table& cluster) {
  plugins::gang who{std::move(group)};
  who.placed = members_on_nodes(who.group->key, cluster);
  who.succeeded = count_towards_minimum(who.group->key, cluster) - who.placed.size();
  who.role_needs = cluster.index<plugins::group_members>().role_needs(*who.group);
  return who;
}

std::variant<std::vector<plugins::domain>, stand_by> domains_for(const plugins::profile& profile,
                                                                 const plugins::gang& who,
                                                                 const membership& in,
                                                                 const plugins::node_table& cluster) {
  auto [answer, domains] = profile.placement_generate.empty()
                             ? plugins::domains_result{plugins::verdict::skip()}
                             : profile.placement_generate.front()->generate_domains(who, cluster);
  if (answer.is_error())
    return stand_by{plugins::failure::error(plugins::plugin_error(
      "PlacementGenerate", profile.name_of(profile.placement_generate.front().id), answer.message()))};
  if (answer.skipped())
    domains = {plugins::domain{}};
  if (!answer.passed() || domains.empty())
    return stand_by{in.refusal(answer.passed() ? "no feasible placements found" : answer.message()),
                    {.lacks_room = true}};
  return std::move(domains);
}

const plugins::domain& domain_with_members(std::span<const plugins::domain> domains,
                                           const plugins::gang& who) {
  const auto own = std::ranges::find_if(domains, [&](const plugins::domain& each) {
    return std::ranges::count(each.nodes, who.placed.front().row) > 0;
  });
  return own != domains.end() ? *own : domains.front();
}

bool is_ready(const plugins::profile& profile, const model::pod& pod, const plugins::node_table& cluster) {
  return pod.spec.scheduler_name == profile.scheduler_name &&
         std::ranges::all_of(profile.pre_enqueue, [&](const auto& gate) {
           return gate->pre_enqueue(pod, cluster.objects()).passed();
         });
}

course classify_member(const plugins::profile& profile, const model::pod& member, const membership& in,
                       const pending_members& pending, const plugins::node_table& cluster) {
  if (auto why = objection_to(profile, member, in, cluster))
    return stand_by{std::move(*why)};
  const auto& terms = in.group->as<model::pod_group>().terms;
  const member_agreement agreement{*in.group, member};
  if (auto problem = agreement.check_placed(cluster); !problem.empty())
    return stand_by{plugins::failure::error(std::move(problem))};
  const auto& members = cluster.index<plugins::group_members>();
  const auto& placed = members.of(in.key);
  if (std::cmp_less(members.count(in.key) + pending.count, terms.minimum))
    return for_more_members(in, terms.minimum);

  // A member that has succeeded ties nobody to its domain. With none on a node, the rest need a cycle to get
  // one.
  const bool has_started = members.is_whole(*in.group) && (terms.topology_key.empty() || !placed.empty());
  const bool is_gang_of_one = terms.minimum == 1 && terms.least_resources == model::resource_list{} &&
                              terms.preferred_keys.empty() && terms.role_minimums.empty();
  // Only a gang's turn reserves room, and finds that a job is never to fit. A group of the native API may
  // have this minimum without being a gang.
  const bool needs_turn =
    in.key.kind == model::resource::volcano_groups ||
    (in.key.kind == model::resource::coscheduling_groups && member.failure.reason == "Unschedulable");
  if (terms.topology_key.empty() && (has_started || (is_gang_of_one && !needs_turn)))
    return go_alone{{in.plugin.id}};

  auto who = gang_of(in.group, cluster);
  if (!has_started) {
    who.pending = pending.list();
    if (auto problem = agreement.check(who.pending); !problem.empty())
      return stand_by{plugins::failure::error(std::move(problem))};
    std::erase_if(who.pending, [&](const auto& pod) {
      return placed.contains(pod->uid) || !is_ready(profile, *pod, cluster);
    });
    // The watch of pods may be so far behind that it shows one of those as pending.
    who.succeeded -= std::ranges::count_if(
      who.pending, [&](const auto& pod) { return members.has_succeeded(in.key, pod->uid); });
    std::ranges::stable_sort(who.pending, std::greater{}, [](const auto& pod) { return pod->spec.priority; });
    if (who.pending.size() < who.needed())
      return for_more_members(in, terms.minimum);
    if (const auto lacking = put_needed_roles_first(who.pending, who); !lacking.empty())
      return for_role(in, lacking);
  }

  auto found = domains_for(profile, who, in, cluster);
  if (auto* held = std::get_if<stand_by>(&found))
    return std::move(*held);
  auto& domains = std::get<std::vector<plugins::domain>>(found);
  if (has_started)
    return go_alone{plugins::confinement::to(in.plugin.id, domain_with_members(domains, who))};
  return go_together{std::move(who), std::move(domains)};
}

} // namespace usher::scheduling
