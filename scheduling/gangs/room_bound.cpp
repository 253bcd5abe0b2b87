#include "usher/scheduling/gangs/room_bound.hpp"

#include "usher/plugins/runtime/guard.hpp"

#include <algorithm>

namespace usher::scheduling {

room_bound::room_bound(const gang_setting& setting, const plugins::node_table& cluster)
  : setting_(&setting), cluster_(&cluster), rank_(setting.is_governed() ? INT32_MAX : setting.rank()) {
  const auto& members = setting.who.pending;
  const auto& first = members.front()->spec;
  const auto all_have_same = [&](auto part) {
    return std::ranges::all_of(members, [&](const auto& pod) { return pod->spec.*part == first.*part; });
  };
  const bool tolerate_alike = all_have_same(&model::pod_spec::tolerations);
  const bool select_alike =
    all_have_same(&model::pod_spec::node_selector) && all_have_same(&model::pod_spec::affinity);
  for (const auto& each : setting.profile->filter) {
    const std::string_view name = setting.profile->name_of(each.id);
    if (const auto* fit = name == plugins::node_resources_fit::name
                            ? dynamic_cast<const plugins::node_resources_fit*>(each.plugin)
                            : nullptr)
      std::tie(fit_, resource_plugins_) = std::pair{fit, plugins::just(each.id)};
    else if (name == "NodeAffinity"
               ? select_alike
               : tolerate_alike && (name == "TaintToleration" || name == "NodeUnschedulable"))
      common_rules_.push_back(each.plugin);
  }
  if (fit_ != nullptr)
    fit_note_ = fit_->pre_filter(*members.front(), cluster).note;
  first.uses.request.for_each([&](std::string_view resource, std::int64_t amount) {
    for (const auto& pod : members)
      amount = std::min(amount, pod->spec.uses.request[resource]);
    least_.add(resource, amount);
  });
}

bool room_bound::admits(const plugins::node_info& node) const {
  const plugins::subject who{*setting_->who.pending.front(), plugins::no_state, *cluster_};
  return std::ranges::all_of(common_rules_,
                             [&](const auto* rule) { return rule->filter(who, node).passed(); });
}

std::size_t room_bound::in(const plugins::domain& where, bool evicts) const {
  const auto members = setting_->who.pending.size();
  if (fit_ == nullptr || where.label.key.empty())
    return members;
  std::int64_t sum = 0;
  for (const auto* row : where.nodes) {
    model::resource_list staying;
    if (evicts)
      for (const auto& each : row->pods)
        if (each.pod->spec.priority >= rank_)
          staying += each.pod->spec.uses.request;
    if (const auto most =
          fit_->most_that_fit(least_, *row->node, evicts ? staying : row->used.request, fit_note_);
        most > 0 && admits(*row))
      sum = model::saturating_add(sum, most);
    if (std::cmp_greater_equal(sum, members))
      return members;
  }
  return sum;
}

std::vector<std::int64_t> score_proposals(const plugins::profile& profile,
                                          std::span<const plugins::proposal> all,
                                          const plugins::node_table& cluster) {
  std::vector<std::int64_t> totals(all.size());
  std::vector<plugins::points> raw(all.size());
  for (const auto& plugin : profile.placement_score) {
    plugins::score_range range;
    for (std::size_t i = 0; i < all.size(); ++i)
      range.cover(plugins::score_range::only(raw[i] = plugin->score_proposal(all[i], cluster)));
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto score = plugin->normalize_proposal(raw[i], range);
      if (score < 0 || score > plugins::max_points)
        throw plugins::plugin_fault{plugins::score_out_of_range(profile.name_of(plugin.id)).message};
      totals[i] += std::int64_t{plugin.weight} * score;
    }
  }
  return totals;
}

} // namespace usher::scheduling
