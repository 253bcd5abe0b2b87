#include "usher/plugins/runtime/binding.hpp"

#include <algorithm>

namespace usher::plugins {

namespace {

std::optional<failure> refuse(const binding& chosen, extension_point point, plugin_id by,
                              const verdict& answer, stopwatch& timer) {
  timer.point_ended(point, answer.code);
  return conclude_rejected(*chosen.profile, point == extension_point::reserve ? "Reserve" : "Permit", by,
                           answer);
}

} // namespace

std::optional<plugin_wait> plugin_wait::of(plugin_id plugin, step& answer, model::duration longest) {
  const bool has_limit = answer.wait > model::duration::zero();
  if (!has_limit && !answer.task)
    return std::nullopt;
  return {{plugin, has_limit ? std::min(answer.wait, longest) : max_permit_wait,
           std::move(answer.timeout_error), std::move(answer.task)}};
}

placement binding::seen_by(plugin_id plugin) const {
  placement view{attempt->pod, node, attempt->filter_notes[plugin], choices[plugin], reserved[plugin]};
  if (const auto own = std::ranges::find(holds, plugin, &plugin_holds::plugin); own != holds.end())
    view.holds = own->amendments;
  return view;
}

bool binding::needs_nomination() const {
  const auto has_work = [&](const auto& each) { return each->has_work(seen_by(each.id)); };
  return profile->nominates_before_binding &&
         (!waits.empty() || std::ranges::any_of(profile->pre_bind, has_work));
}

std::vector<reservation> binding::reservations() const {
  std::vector<reservation> all;
  all.reserve(reserved.entries.size());
  for (const auto& [plugin, value] : reserved.entries)
    all.push_back({profile->name_of(plugin), value});
  return all;
}

std::optional<failure> reserve_and_permit(binding& chosen, const node_table& cluster, effects& asked,
                                          stopwatch& timer) {
  for (const auto& each : chosen.profile->reserve) {
    auto [answer, reserved, holds] = each->reserve(chosen.seen_by(each.id), cluster);
    timer.plugin_ran(extension_point::reserve, each.id, answer.code);
    if (!answer.passed())
      return refuse(chosen, extension_point::reserve, each.id, answer, timer);
    chosen.reserved.set(each.id, std::move(reserved));
    if (!holds.empty())
      chosen.holds.push_back({each.id, std::move(holds)});
  }
  timer.point_ended(extension_point::reserve, code::success);
  for (const auto& each : chosen.profile->permit) {
    auto answer = each->permit(chosen.seen_by(each.id), cluster);
    timer.plugin_ran(extension_point::permit, each.id, answer.verdict.code);
    asked.append(answer.effects);
    if (!answer.verdict.passed())
      return refuse(chosen, extension_point::permit, each.id, answer.verdict, timer);
    if (auto wait = plugin_wait::of(each.id, answer, max_permit_wait))
      chosen.waits.push_back(std::move(*wait));
  }
  timer.point_ended(extension_point::permit, code::success);
  return std::nullopt;
}

effects unreserve(const binding& chosen) {
  const auto& profile = *chosen.profile;
  effects asked;
  for (auto each = profile.reserve.rbegin(); each != profile.reserve.rend(); ++each)
    asked.append((*each)->unreserve(chosen.seen_by(each->id)));
  return asked;
}

} // namespace usher::plugins
