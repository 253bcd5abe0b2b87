#include "usher/explain/pod/gang_line.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/gangs/gang_reservation.hpp"
#include "usher/scheduling/reservations/min_resources_plan.hpp"
#include "usher/scheduling/reservations/waiting_gang_plan.hpp"
#include "usher/scheduling/reservations/waiting_line.hpp"

namespace usher::explain {
namespace {

/// Each takes a whole turn.
constexpr std::size_t most_gangs_tried = 8;

} // namespace

gang_line::gang_line(const request& asked, plugins::profiles_ptr profiles, sandbox& cluster)
  : asked_(asked), profiles_(std::move(profiles)), cluster_(cluster) {
  if (cluster.nodes().has_pod_groups())
    find_waiting();
}

void gang_line::find_waiting() {
  struct candidate {
    std::vector<model::pod_ptr> pending;
    std::uint64_t ticket = 0;
    bool counts = false;
  };
  const auto& pod = *asked_.pod;
  std::unordered_map<model::object_key, candidate> all;
  bool is_earlier = true;
  for (const auto& each : asked_.others) {
    is_earlier &= each->uid != pod.uid;
    const auto group =
      each->awaits_node() && profiles_->of(*each) != nullptr ? group_of(*each) : std::nullopt;
    if (!group)
      continue;
    auto& own = all.try_emplace(*group, candidate{.ticket = all.size() + 1}).first->second;
    own.pending.push_back(each);
    own.counts |= group == group_of(pod) || each->failure.reason == "Unschedulable" ||
                  each->spec.priority > pod.spec.priority ||
                  (is_earlier && each->spec.priority == pod.spec.priority);
  }
  std::map<scheduling::line_rank, waiting_gang> ranked;
  for (auto& [group, each] : all) {
    const auto& member = *each.pending.front();
    const auto in = each.counts ? scheduling::membership_of(*profiles_->of(member), member, cluster_.nodes())
                                : std::nullopt;
    if (!in)
      continue;
    const auto turn = gang_turn::of(member, each.pending, *in, profiles_, cluster_, {.runs_cycle = false});
    const auto* held = std::get_if<scheduling::stand_by>(&turn.course);
    if (turn.setting && may_ever_fit(*turn.setting, turn.domains, cluster_.nodes()))
      ranked[scheduling::line_rank::of(*turn.setting, each.ticket)] = {*in, std::move(each.pending)};
    else if (turn.setting || (held != nullptr && held->note.lacks_room))
      hopeless_.insert(group);
  }
  if (const auto* policy = plugins::queue_policy_in_use(*profiles_, cluster_.nodes()))
    for (const auto& each : hopeless_)
      policy->note_hopeless(each, true, cluster_.nodes());
  for (auto& [rank, each] : ranked)
    line_.push_back(std::move(each));
}

void gang_line::put(const std::map<std::string, model::pod_ptr>& placeholders) {
  for (const auto& [node, each] : placeholders)
    cluster_.apply(plugins::placement_change{.node = node, .after = each, .is_nomination = true});
}

void gang_line::reserve_min_resources() {
  const auto& nodes = cluster_.nodes();
  std::vector<model::object_ptr> groups;
  for (const auto kind : {model::resource::coscheduling_groups, model::resource::volcano_groups})
    for (const auto& [key, each] : nodes.objects_of(kind))
      if (each->as<model::pod_group>().terms.least_resources != model::resource_list{})
        groups.push_back(each);
  std::ranges::sort(groups, {}, [](const auto& each) {
    return std::tie(each->key.kind, each->key.namespace_name, each->key.name);
  });
  for (const auto& group : groups) {
    auto who = scheduling::gang_of(group, nodes);
    const auto* profile = who.placed.empty() ? nullptr : profiles_->of(*who.placed.front().pod);
    const auto plugin =
      profile != nullptr ? plugins::gang_plugin::of(*profile, group->key.kind) : std::nullopt;
    if (!plugin || !plugins::gang_reservation::of(*profile).reserves_min_resources)
      continue;
    const scheduling::gang_setting setting{
      {profiles_, profile}, {group->key, group, *plugin}, std::move(who), {&nodes}};
    if (const auto plan = plan_min_resources(setting, nodes))
      put(plan->placeholders(*setting.example(), false));
  }
}

bool gang_line::reserve_if_blocked(const waiting_gang& gang) {
  const auto turn = gang_turn::of(*gang.pending.front(), gang.pending, gang.in, profiles_, cluster_,
                                  {.uses_engine = asked_.uses_engine});
  if (!turn.setting || !turn.outcome.lacks_room(*turn.setting->profile))
    return false;
  const auto& setting = *turn.setting;
  if (!plugins::gang_reservation::of(*setting.profile).reserves_for_waiting_gang)
    return true;
  const auto plan = [&] {
    auto scratch = cluster_.begin_transaction();
    return plan_for_waiting_gang(setting, turn.domains, scratch);
  }();
  if (plan)
    put(plan->placeholders(*setting.example(), setting.eviction_rules() != nullptr));
  else
    hopeless_.insert(gang.in.key);
  return plan.has_value();
}

void gang_line::reserve_room() {
  if (!cluster_.nodes().has_pod_groups())
    return;
  reserve_min_resources();
  for (std::size_t tried = 0;
       !line_.empty() && tried < most_gangs_tried && !reserve_if_blocked(line_.front()); ++tried)
    line_.erase(line_.begin());
}

void gang_line::add_to(gang_explanation& story, const model::object_key& group) const {
  story.is_hopeless = hopeless_.contains(group);
  if (const auto own = std::ranges::find(
        line_, group, [](const auto& each) -> auto& { return each.in.key; });
      own != line_.end()) {
    story.place = own - line_.begin() + 1;
    story.waiting = line_.size();
  }
  const auto& nodes = cluster_.nodes();
  if (const auto kept = nodes.reservations().find(model::room_reservation{group}.id());
      kept != nodes.reservations().end())
    for (const auto& [row, placeholder] : kept->second)
      if (const auto& node = nodes.rows()[row].node)
        story.reserved_nodes.push_back(node->name);
  std::ranges::sort(story.reserved_nodes);
}

} // namespace usher::explain
