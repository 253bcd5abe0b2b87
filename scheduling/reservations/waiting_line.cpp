#include "usher/scheduling/reservations/waiting_line.hpp"

namespace usher::scheduling {

line_rank line_rank::of(const gang_setting& setting, std::uint64_t ticket) {
  const auto member = setting.example();
  const auto* policy = setting.profile->queueing.plugin;
  const auto [is_within_share, priority] = policy != nullptr
                                             ? policy->importance_of(*member, *setting.context.cluster)
                                             : std::pair{true, member->spec.priority};
  return {!is_within_share, -std::int64_t{priority}, setting.who.placed.empty(),
          setting.who.group->as<model::pod_group>().created_at, ticket};
}

line_rank waiting_line::rank_for(const gang_setting& setting) const {
  const auto known = ranks_.find(setting.in.key);
  return line_rank::of(setting, known != ranks_.end() ? known->second.ticket : last_ticket_ + 1);
}

bool waiting_line::would_be_first(const model::object_key& group, const line_rank& rank) const {
  const auto other = std::ranges::find_if(order_, [&](const auto& each) { return each.second != group; });
  return other == order_.end() || rank < other->first;
}

void waiting_line::put(const model::object_key& group, const line_rank& rank) {
  remove(group);
  last_ticket_ = std::max(last_ticket_, rank.ticket);
  order_[ranks_[group] = rank] = group;
}

void waiting_line::remove(const model::object_key& group) {
  if (const auto known = ranks_.extract(group))
    order_.erase(known.mapped());
}

} // namespace usher::scheduling
