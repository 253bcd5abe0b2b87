#include "usher/scheduling/reservations/waiting_gang_plan.hpp"

#include "usher/plugins/devices/device_counts.hpp"
#include "usher/plugins/runtime/filter_on_node.hpp"
#include "usher/plugins/runtime/guard.hpp"
#include "usher/scheduling/gangs/member_orders.hpp"
#include "usher/scheduling/gangs/min_resources.hpp"
#include "usher/scheduling/gangs/role_packing.hpp"
#include "usher/scheduling/reservations/node_waits.hpp"

#include <set>

namespace usher::scheduling {
namespace {

using plugins::node_info;
using node_list = std::vector<const node_info*>;

constexpr std::size_t most_domains_tried = 8;
/// So many nodes may turn out to take no member after their pods have been taken off.
constexpr std::size_t most_nodes_in_vain = 64;

bool has_room_when_drained(const gang_setting& setting, const gang_room& room, const plugins::domain& where) {
  auto missing = unused_min_resources(setting.who, room);
  std::vector<std::int64_t> left;
  for (const auto& each : room.roles())
    left.push_back(std::ssize(each.members));
  for (const auto* row : room.nodes_of(where)) {
    const auto drained = room.drained(*row);
    if (!row->node->unschedulable)
      take(missing, drained);
    for (std::size_t role = 0; role < left.size(); ++role)
      left[role] -= left[role] > 0 ? room.most_of(room.roles()[role], *row, drained) : 0;
    if (is_zero(missing) && std::ranges::max(left) <= 0)
      return true;
  }
  return false;
}

/// It makes way for nobody, and counts in no queue.
model::pod_ptr unhindered(const model::pod& member) {
  auto copy = std::make_shared<model::pod>(member);
  copy->spec.priority = INT32_MAX;
  copy->nominated_node.clear();
  copy->spec.rare.edit().job = {};
  return copy;
}

class waiting_gang_planner {
public:
  waiting_gang_planner(const gang_setting& setting, transaction& scratch)
    : setting_(setting), scratch_(scratch), room_(setting, smallest_minimum_of(setting.who), scratch.nodes()),
      waits_(setting, room_, scratch.nodes()) {}

  std::optional<reservation_plan> run(std::span<const plugins::domain> domains) {
    std::vector<std::pair<outlook, const plugins::domain*>> candidates;
    for (const auto& each : domains)
      if (has_room_when_drained(setting_, room_, each))
        candidates.emplace_back(domains.size() > 1 ? outlook_in(each) : outlook{}, &each);
    std::ranges::stable_sort(
      candidates, {}, [](const auto& each) -> auto& { return each.first; });
    candidates.resize(std::min(candidates.size(), most_domains_tried));
    // All nodes are ranked before any is changed.
    std::vector<std::vector<node_list>> orders;
    for (const auto& [prospect, where] : candidates) {
      auto& own = orders.emplace_back();
      for (const auto& role : room_.roles())
        own.push_back(nodes_for(role, room_.nodes_of(*where)));
    }
    for (std::size_t i = 0; i < candidates.size(); ++i)
      if (auto members = pack_in(*candidates[i].second, orders[i]); !members.empty())
        if (auto plan = plan_of(members, *candidates[i].second))
          return plan;
    return std::nullopt;
  }

private:
  using outlook = std::pair<node_waits::wait, std::size_t>; ///< With the number of nodes.

  struct offer {
    std::int64_t takes = 0;
    node_waits::wait wait;
    const node_info* row = nullptr;
  };

  /// Of the nodes that take some of so many members. The best is first.
  std::vector<offer> offers_for(const gang_room::role& alike, std::int64_t count,
                                std::span<const node_info* const> nodes) const {
    std::vector<offer> all;
    for (const auto* row : nodes) {
      if (const auto takes = std::min(count, room_.most_of(alike, *row, room_.drained(*row))); takes > 0) {
        load wanted(alike.request.size());
        give(wanted, alike.request, takes);
        all.push_back({takes, waits_.for_room(wanted, *row), row});
      }
    }
    std::ranges::sort(all, [](const offer& a, const offer& b) {
      return std::tie(b.takes, a.wait, a.row->node->name) < std::tie(a.takes, b.wait, b.row->node->name);
    });
    return all;
  }

  /// The nodes that take most go first. For the last few members, the nodes are ranked anew.
  node_list nodes_for(const gang_room::role& alike, std::span<const node_info* const> nodes) const {
    auto left = std::ssize(alike.members);
    node_list order;
    node_list rest;
    for (const auto& each : offers_for(alike, left, nodes)) {
      const bool is_filled = rest.empty() && each.takes <= left;
      (is_filled ? order : rest).push_back(each.row);
      left -= is_filled ? each.takes : 0;
    }
    if (left == 0)
      order.insert(order.end(), rest.begin(), rest.end());
    else
      std::ranges::transform(offers_for(alike, left, rest), std::back_inserter(order), &offer::row);
    return order;
  }

  /// By its largest role.
  outlook outlook_in(const plugins::domain& where) const {
    const auto& alike = room_.roles().front();
    auto left = std::ssize(alike.members);
    outlook sum{{.is_elsewhere = true}, 0};
    for (const auto& [takes, wait, row] : offers_for(alike, left, room_.nodes_of(where))) {
      auto& all = sum.first;
      all = {all.is_needed || wait.is_needed, all.is_elsewhere && wait.is_elsewhere,
             std::max(all.until, wait.until), all.missing + wait.missing};
      ++sum.second;
      left -= takes;
      if (left <= 0)
        break;
    }
    return sum;
  }

  /// Empty if it finds no way.
  packing pack_in(const plugins::domain& where, std::span<const node_list> orders) {
    const auto before = scratch_.mark();
    packing members;
    drained_.clear();
    in_vain_ = 0;
    bool fits = true;
    for (std::size_t role = 0; role < orders.size() && fits; ++role)
      fits = place_role(room_.roles()[role], orders[role], where, members);
    for (; !reserved_.empty(); reserved_.pop_back())
      unreserve(reserved_.back());
    scratch_.take_back(before);
    if (fits)
      return members;
    if (orders.size() == 1 || in_vain_ > 0) // Then it was not for want of a better packing.
      return {};
    return pack_members(
      room_, room_.nodes_of(where), [&](const auto& row) { return room_.drained(row); }, steps_);
  }

  /// The nodes that earlier roles have come first.
  bool place_role(const gang_room::role& alike, const node_list& order, const plugins::domain& where,
                  packing& into) {
    auto nodes = order;
    std::ranges::stable_partition(nodes, [&](const node_info* row) { return drained_.contains(row); });
    auto next = alike.members.begin();
    for (auto row = nodes.begin();
         row != nodes.end() && next != alike.members.end() && in_vain_ < most_nodes_in_vain; ++row) {
      const auto first = next;
      const auto before = scratch_.mark();
      const bool is_new = !drained_.contains(*row);
      if (is_new && !drain(**next, **row, where))
        continue;
      for (; next != alike.members.end() && try_to_place(**next, **row, where); ++next)
        into.emplace_back(*next, *row);
      if (is_new && next == first) {
        scratch_.take_back(before);
        ++in_vain_;
      } else {
        drained_.insert(*row);
      }
    }
    return next == alike.members.end();
  }

  /// False, with no change, if a filter rejects the node whatever leaves it.
  bool drain(const model::pod& member, const node_info& node, const plugins::domain& where) {
    const auto& attempt = *prepared(member, where);
    if (!plugins::may_need_devices(member, *node.node) &&
        filter_on_node(*setting_.profile, attempt, scratch_.nodes(), node).verdict.code >
          plugins::code::unschedulable)
      return false;
    for (const auto& each : std::vector{node.pods})
      if (waits_.may_end(*each.pod, node))
        scratch_.evict(each.pod->uid, node);
    return true;
  }

  /// It is good until the next call, and is made anew only if the table has changed.
  const plugins::attempt_ptr& prepared(const model::pod& member, const plugins::domain& where) {
    if (!attempt_ || attempt_->pod->uid != member.uid || prepared_at_ != std::pair{scratch_.mark(), &where}) {
      auto made = prepare_to_filter(*setting_.profile, unhindered(member), scratch_.nodes());
      confine(made, *setting_.profile, plugins::confinement::to(setting_.in.plugin.id, where));
      attempt_ = std::make_shared<const plugins::attempt>(std::move(made));
      prepared_at_ = {scratch_.mark(), &where};
    }
    return attempt_;
  }

  bool try_to_place(const model::pod& member, const node_info& node, const plugins::domain& where) {
    const auto& profile = *setting_.profile;
    const auto attempt = prepared(member, where);
    attempt_ = nullptr; // The same mark may come again for another table.
    if (!filter_on_node(profile, *attempt, scratch_.nodes(), node).verdict.passed())
      return false;
    plugins::binding chosen{.attempt = attempt,
                            .node = node.node->name,
                            .choices = choose_on(profile, *attempt, scratch_.nodes(), node),
                            .profile = setting_.profile};
    if (plugins::may_need_devices(member, *node.node) ||
        !member.spec.volume_claims.empty()) { // Or the next would get the same.
      plugins::effects unused;
      const bool is_refused =
        reserve_and_permit(chosen, scratch_.nodes(), unused, plugins::stopwatch::none()).has_value();
      reserved_.push_back(chosen);
      if (is_refused)
        return false;
    }
    scratch_.assume(chosen);
    return true;
  }

  /// Adds what the `minResources` exceed the members by, beside them if it can.
  std::optional<reservation_plan> plan_of(const packing& members, const plugins::domain& where) const {
    reservation_plan plan{setting_.in.key, model::room_reservation::purpose::waiting_gang};
    auto rest = unused_min_resources(setting_.who, room_);
    std::map<std::string, std::pair<const node_info*, load>> kept;
    for (const auto& [member, row] : members) {
      plan.add_member(*member, *row->node);
      const auto request = room_.load_of(*member);
      take(rest, request);
      give(kept.try_emplace(row->node->name, row, load(request.size())).first->second.second, request);
    }
    if (!is_zero(rest)) {
      std::vector<std::pair<const node_info*, load>> nodes;
      for (const auto* row : for_min_resources(rest, where, kept)) {
        auto& left = nodes.emplace_back(row, room_.drained(*row)).second;
        if (const auto own = kept.find(row->node->name); own != kept.end())
          take(left, own->second.second);
      }
      if (!plan.add_across(rest, nodes, room_))
        return std::nullopt;
    }
    std::int64_t starts_by = 0;
    const node_waits waits{setting_, room_, scratch_.nodes()};
    for (const auto& [name, placeholder] : plan.placeholders(*members.front().first, false)) {
      auto wanted = room_.load_of(*placeholder);
      if (const auto own = kept.find(name); own != kept.end()) // It has the devices.
        wanted.back() = std::max(wanted.back(), own->second.second.back());
      starts_by = std::max(starts_by, waits.for_room(wanted, *scratch_.nodes().find(name)).until);
    }
    plan.set_start(starts_by > 0 && starts_by != node_waits::never ? std::optional{starts_by} : std::nullopt);
    return plan;
  }

  node_list for_min_resources(const load& rest, const plugins::domain& where,
                              const std::map<std::string, std::pair<const node_info*, load>>& kept) const {
    const node_waits waits{setting_, room_, scratch_.nodes()};
    std::vector<std::tuple<bool, node_waits::wait, std::string_view, const node_info*>> ranked;
    for (const auto* row : room_.nodes_of(where)) {
      auto wanted = room_.drained(*row);
      std::ranges::transform(wanted, rest, wanted.begin(), std::ranges::min);
      if (!row->node->unschedulable)
        ranked.emplace_back(!kept.contains(row->node->name), waits.for_room(wanted, *row), row->node->name,
                            row);
    }
    std::ranges::sort(ranked);
    node_list nodes;
    std::ranges::transform(ranked, std::back_inserter(nodes),
                           [](const auto& each) { return std::get<3>(each); });
    return nodes;
  }

  const gang_setting& setting_;
  transaction& scratch_;
  gang_room room_;
  node_waits waits_; ///< Its `for_room` is good only until the table is first changed.
  std::int64_t steps_ = packing_steps;

  // Of the domain that is being tried.
  std::set<const node_info*> drained_;
  std::size_t in_vain_ = 0;
  std::vector<plugins::binding> reserved_;
  plugins::attempt_ptr attempt_;
  std::pair<std::size_t, const plugins::domain*> prepared_at_;
};

} // namespace

bool may_ever_fit(const gang_setting& setting, std::span<const plugins::domain> domains,
                  const plugins::node_table& cluster) {
  const gang_room room{setting, smallest_minimum_of(setting.who), cluster};
  return std::ranges::any_of(domains,
                             [&](const auto& each) { return has_room_when_drained(setting, room, each); });
}

std::optional<reservation_plan> plan_for_waiting_gang(const gang_setting& setting,
                                                      std::span<const plugins::domain> domains,
                                                      transaction& scratch) {
  const auto before = scratch.mark();
  try {
    auto plan = waiting_gang_planner{setting, scratch}.run(domains);
    if (plan)
      return plan;
    auto modest = setting;
    for (auto& members : with_later_choices(setting.who.pending, scratch.nodes())) {
      modest.who.pending = std::move(members);
      plan = waiting_gang_planner{modest, scratch}.run(domains);
      if (plan)
        break;
    }
    return plan;
  } catch (const plugins::plugin_fault&) { // The gang's next turn reports it.
    scratch.take_back(before);
    return std::nullopt;
  }
}

} // namespace usher::scheduling
