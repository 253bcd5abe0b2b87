#include "usher/plugins/rebalancing/rebalancing.hpp"

#include "usher/plugins/load/measured_load.hpp"
#include "usher/plugins/rebalancing/owners.hpp"

#include <boost/json/parse.hpp>

namespace usher::plugins {
namespace {

template <class Plugin>
const Plugin* running_instance(const profile& profile) {
  for (const auto& each : profile.instances)
    if (each.name == Plugin::name && each.points.any())
      return each.as<Plugin>();
  return nullptr;
}

} // namespace

model::extras rebalancing::reads() {
  return {.node_annotations = model::name_set::of({node_protections.begin(), node_protections.end()}),
          .pod_details = true,
          .move_facts = true};
}

model::kind_list rebalancing::kinds_for(const model::field& args, const features& enabled) {
  const auto given = rebalancing_settings::decode(args);
  if (given.goals.empty())
    return {};
  // A command finds the templates among the workloads that it reads anyway.
  auto kinds = enabled.is_for_command ? model::kind_list{} : owner_kinds(given.moves_jobs);
  kinds.push_back(model::declare(model::resource::disruption_budgets, {.wakes_pods = false}));
  if (given.has(goal::load))
    std::ranges::move(metrics_kinds(std::chrono::seconds{30}), std::back_inserter(kinds));
  return kinds;
}

rebalancing::rebalancing(const model::field& args, const features& enabled)
  : settings_(rebalancing_settings::decode(args)), is_recorded_(enabled.is_recorded),
    skews_(model::field{boost::json::parse(pod_topology_spread::default_args)}, enabled) {
  if (!args["goals"])
    args["goals"].fail("is missing; name some of spread, load, consolidate and defragment, or [] for none");
}

std::optional<rebalancing_settings> rebalancing::of(const profile& profile) {
  constexpr std::int32_t usually_hot = 80;
  const auto* own = running_instance<rebalancing>(profile);
  if (own == nullptr || own->settings_.goals.empty())
    return std::nullopt;
  auto found = own->settings_;
  const auto* placing = running_instance<measured_load>(profile);
  const auto filled = placing != nullptr ? placing->fills_up_to() : load_limit{};
  for (const auto resource : {&load_limit::cpu, &load_limit::memory})
    if (found.hot.*resource == 0)
      found.hot.*resource = std::clamp(filled.*resource + rebalancing_settings::gap, usually_hot, 100);
  return found;
}

std::optional<rebalancing_settings> rebalancing::of(const profile_set& profiles) {
  for (const auto& each : profiles.all)
    if (auto found = of(each))
      return found;
  return std::nullopt;
}

void rebalancing::prepare_table(const node_table& cluster) const {
  if (settings_.has(goal::load))
    cluster.index<node_loads>().configure(std::chrono::minutes{3}, {}, is_recorded_);
}

pre_score_result rebalancing::pre_score(const model::pod& pod, const node_table& cluster) const {
  if (!settings_.has(goal::consolidate))
    return {verdict::skip()};
  if (!settings_.has(goal::spread) ||
      std::ranges::all_of(pod.spec.spread, &model::spread_constraint::is_hard))
    return {};
  auto constraints = pod.spec.spread.copy();
  for (auto& each : constraints)
    each.is_hard = !each.is_hard;
  auto hardened = pod;
  hardened.spec.spread = std::move(constraints);
  return {.note = skews_.pre_filter(hardened, cluster).note};
}

points rebalancing::score(const subject& who, const node_info& node) const {
  const auto marks_it = [](const model::pod_ptr& each) {
    return each->reservation()->why == model::room_reservation::purpose::emptied_node;
  };
  constexpr points step = max_points / 5;
  const points for_skews = who.note.empty() || skews_.filter(who, node).passed() ? 3 * step : 0;
  if (std::ranges::none_of(node.pods, [](const placed_pod& each) { return is_workload(*each.pod); }))
    return for_skews;
  return for_skews + (std::ranges::any_of(node.placeholders, marks_it) ? step : 2 * step);
}

std::optional<signature> rebalancing::score_signature(const model::pod& /*pod*/, const state& note) const {
  // With counts, a placement changes the answers of other nodes too.
  return note.empty() ? std::optional{signature::with_pods()} : std::nullopt;
}

state rebalancing::recount(extension_point /*point*/, const state& note, const node_table& cluster) const {
  return note.empty() ? state{} : skews_.recount(extension_point::pre_filter, note, cluster);
}

bool is_workload(const model::pod& placed) {
  return !placed.terminating && !placed.details->moves->comes_with_node();
}

} // namespace usher::plugins
