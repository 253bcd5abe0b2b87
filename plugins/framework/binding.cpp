#include "usher/plugins/framework/binding.hpp"

namespace usher::plugins {

std::optional<failure> reserve_and_permit(const profile& rules, binding& chosen, const node_table& cluster,
                                          effects& asked) {
  for (const auto& each : rules.reserve) {
    auto [answer, reserved] = each->reserve(chosen.seen_by(each.id), cluster);
    if (!answer.passed())
      return conclude_rejected(rules, "Reserve", each.id, answer);
    chosen.reserved.set(each.id, std::move(reserved));
  }
  for (const auto& each : rules.permit) {
    const auto answer = each->permit(chosen.seen_by(each.id), cluster);
    asked.append(answer.effects);
    if (!answer.verdict.passed())
      return conclude_rejected(rules, "Permit", each.id, answer.verdict);
    if (answer.wait > model::duration::zero())
      chosen.waits.push_back({each.id, std::min(answer.wait, max_permit_wait)});
  }
  return std::nullopt;
}

effects unreserve(const profile& rules, const binding& chosen) {
  effects asked;
  for (auto each = rules.reserve.rbegin(); each != rules.reserve.rend(); ++each)
    asked.append((*each)->unreserve(chosen.seen_by(each->id)));
  return asked;
}

} // namespace usher::plugins
