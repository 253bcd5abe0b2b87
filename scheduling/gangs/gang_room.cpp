#include "usher/scheduling/gangs/gang_room.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/model/pinned_pods.hpp"
#include "usher/plugins/devices/device_counts.hpp"
#include "usher/plugins/devices/extended_resources.hpp"
#include "usher/plugins/runtime/promised_room.hpp"
#include "usher/scheduling/gangs/minimum.hpp"

#include <ranges>

namespace usher::scheduling {
namespace {

/// What the permanent pods of each node request.
class permanent_use final : public plugins::table_index {
public:
  const model::resource_list& on(const plugins::node_info& node) {
    const auto [known, is_new] = sums_.try_emplace(node.row);
    if (is_new)
      for (const auto& each : node.pods)
        if (is_permanent(*each.pod, node.node->name))
          known->second += each.pod->spec.uses.request;
    return known->second;
  }

  void node_changed(const plugins::node_info& row, const model::node* /*before*/) override {
    sums_.erase(row.row);
  }
  void pod_added(const plugins::node_info& row, const plugins::placed_pod& placed) override {
    if (row.node && is_permanent(*placed.pod, row.node->name))
      sums_.erase(row.row);
  }
  void pod_removed(const plugins::node_info& row, const plugins::placed_pod& placed) override {
    pod_added(row, placed);
  }

private:
  std::unordered_map<plugins::row_id, model::resource_list> sums_;
};

bool repels_its_like(const model::pod& member) {
  return std::ranges::any_of(member.spec.affinity_terms, [&](const model::affinity_term& term) {
    return term.repels && term.is_required && term.selector && term.selector->matches(member.labels) &&
           std::ranges::binary_search(term.namespaces, member.namespace_name);
  });
}

bool select_alike(const model::pod_spec& a, const model::pod_spec& b) {
  return a.node_selector == b.node_selector && a.affinity == b.affinity && a.tolerations == b.tolerations;
}

} // namespace

bool is_permanent(const model::pod& pod, const std::string& node) {
  return !pod.terminating && pod.spec.rare->deadline_seconds == 0 && !group_of(pod) &&
         (pod.spec.controller || find_label(pod.labels, "pod-template-generation") != nullptr ||
          belongs_to(pod, node));
}

void give(load& room, const load& amounts, std::int64_t times) {
  for (std::size_t i = 0; i < room.size(); ++i)
    room[i] = static_cast<std::int64_t>(
      std::min<model::int128>(model::boundless, room[i] + model::int128{amounts[i]} * times));
}

void take(load& room, const load& amounts, std::int64_t times) {
  for (std::size_t i = 0; i < room.size(); ++i)
    if (room[i] != model::boundless)
      room[i] =
        static_cast<std::int64_t>(std::max<model::int128>(0, room[i] - model::int128{amounts[i]} * times));
}

bool is_zero(const load& amounts) {
  return std::ranges::all_of(amounts, [](auto each) { return each == 0; });
}

std::int64_t times_in(const load& request, const load& room) {
  auto most = model::boundless;
  for (std::size_t i = 0; i < request.size(); ++i)
    if (request[i] > 0)
      most = std::min(most, room[i] / request[i]);
  return most;
}

gang_room::gang_room(const gang_setting& setting, std::span<const model::pod_ptr> members,
                     const plugins::node_table& cluster)
  : setting_(&setting), cluster_(&cluster), example_(setting.example()) {
  const auto& profile = *setting.profile;
  for (const auto& each : profile.filter) {
    const auto& name = profile.name_of(each.id);
    if (name == "NodeAffinity" || name == "TaintToleration" || name == "NodeUnschedulable")
      node_rules_.push_back(each.plugin);
    else if (name == plugins::node_resources_fit::name)
      fit_ = dynamic_cast<const plugins::node_resources_fit*>(each.plugin);
  }
  for (const auto& each : members) {
    add_resources(each->spec.uses.request);
    counts_devices_ |= !each->spec.resource_claims.empty();
  }
  add_resources(setting.who.terms().least_resources);
  for (const auto& each : members)
    add_member(each);
  const auto size = [](const role& each) {
    const auto [claims, scalars, cpu, memory] = size_of(each.members.front());
    const auto count = static_cast<double>(each.members.size());
    return std::tuple{count * static_cast<double>(claims), count * static_cast<double>(scalars),
                      count * static_cast<double>(cpu)};
  };
  std::ranges::stable_sort(roles_, std::greater{}, size);
}

void gang_room::add_resources(const model::resource_list& request) {
  request.for_each([&](std::string_view name, std::int64_t /*amount*/) {
    if (std::ranges::count(resources_, name) > 0 || name.starts_with(model::queue_device_prefix))
      return;
    model::pod asker;
    asker.spec.uses.request = {};
    asker.spec.uses.request.add(name, 1);
    const auto passes = [&](const plugins::state& note) {
      return fit_ == nullptr || fit_->most_that_fit(asker.spec.uses.request, {}, {}, note) > 0;
    };
    resources_.emplace_back(name);
    is_ignored_.push_back(passes(plugins::no_state));
    is_optional_.push_back(fit_ != nullptr && passes(fit_->pre_filter(asker, *cluster_).note));
  });
}

void gang_room::add_member(const model::pod_ptr& member) {
  auto request = load_of(*member);
  const auto most = !member->spec.uses.ports.empty() || repels_its_like(*member) ? 1 : model::boundless;
  const auto alike = std::ranges::find_if(roles_ | std::views::reverse, [&](const role& each) {
    return each.request == request && each.most_on_a_node == most &&
           select_alike(each.members.front()->spec, member->spec);
  });
  if (alike != roles_.rend())
    alike->members.push_back(member);
  else
    roles_.push_back({{member}, std::move(request), most});
}

std::vector<const plugins::node_info*> gang_room::nodes_of(const plugins::domain& where) const {
  if (!where.label.key.empty() || !where.paths.empty())
    return where.nodes;
  std::vector<const plugins::node_info*> all;
  for (const auto& row : cluster_->rows())
    if (row.node)
      all.push_back(&row);
  return all;
}

load gang_room::load_of(const model::resource_list& amounts) const {
  load result;
  for (const auto& name : resources_)
    result.push_back(amounts[name]);
  if (counts_devices_)
    result.push_back(0);
  return result;
}

load gang_room::load_of(const model::pod& pod) const {
  auto result = load_of(pod.spec.uses.request);
  if (counts_devices_)
    result.back() = devices_requested_by(pod, *cluster_);
  return result;
}

model::resource_list gang_room::as_request(const load& amounts) const {
  model::resource_list request;
  for (std::size_t i = 0; i < resources_.size(); ++i)
    request.add(resources_[i], amounts[i]);
  return request;
}

load gang_room::offer_of(const plugins::node_info& node) const {
  auto offer = load_of(node.node->allocatable);
  for (std::size_t i = 0; i < resources_.size(); ++i)
    if (is_ignored_[i] || (is_optional_[i] && offer[i] == 0))
      offer[i] = model::boundless;
  if (counts_devices_)
    offer.back() =
      plugins::has_countable_devices(node, *cluster_) ? count_devices_on(node).all : model::boundless;
  return offer;
}

load gang_room::free_on(const plugins::node_info& node, const model::resource_list& leaving) const {
  auto room = offer_of(node);
  auto used = load_of(node.used.request);
  if (counts_devices_)
    used.back() = count_devices_on(node).in_use;
  take(used, load_of(leaving));
  take(room, used);
  for (const auto* waiting : {&node.nominees, &node.placeholders}) {
    for (const auto& each : *waiting) {
      if (group_of(*each) == setting_->in.key || !makes_way(*setting_->profile, *example_, *each, *cluster_))
        continue;
      if (competes_for_devices(*each, *node.node))
        return load(room.size());
      take(room, load_of(*each));
    }
  }
  return room;
}

/// DynamicResources keeps all of a node's devices for such a one, as nobody knows yet which it will get.
bool gang_room::competes_for_devices(const model::pod& waiting, const model::node& node) const {
  const auto* kept = waiting.reservation();
  return (kept != nullptr ? kept->keeps_devices : plugins::may_need_devices(waiting, node)) &&
         std::ranges::any_of(
           roles_, [&](const role& each) { return plugins::may_need_devices(*each.members.front(), node); });
}

load gang_room::drained(const plugins::node_info& node) const {
  auto room = offer_of(node);
  take(room, load_of(cluster_->index<permanent_use>().on(node)));
  if (!setting_->outlasting.empty())
    for (const auto& each : node.pods)
      if (setting_->outlasting.contains(each.pod->uid))
        take(room, load_of(*each.pod));
  for (const auto& [pod, row] : setting_->who.placed)
    if (row == &node)
      take(room, load_of(*pod));
  return room;
}

bool gang_room::admits(const model::pod& member, const plugins::node_info& node) const {
  const plugins::subject who{member, plugins::no_state, *cluster_};
  return std::ranges::all_of(node_rules_, [&](const auto* rule) { return rule->filter(who, node).passed(); });
}

std::int64_t gang_room::most_of(const role& alike, const plugins::node_info& node, const load& room) const {
  const auto most =
    std::min({times_in(alike.request, room), alike.most_on_a_node, std::ssize(alike.members)});
  return most > 0 && admits(*alike.members.front(), node) ? most : 0;
}

} // namespace usher::scheduling
