#include "usher/scheduling/reservations/reservation_plan.hpp"

#include "usher/plugins/devices/device_counts.hpp"

namespace usher::scheduling {

model::pod& reservation_plan::on(const std::string& node) {
  const auto [entry, is_new] = kept_.try_emplace(node);
  if (is_new)
    entry->second.spec.uses.request = {};
  return entry->second;
}

void reservation_plan::add_member(const model::pod& member, const model::node& node) {
  auto& own = on(node.name);
  if (own.labels.empty()) {
    own.labels = member.labels;
    own.spec.affinity_terms = member.spec.affinity_terms;
  }
  auto& uses = own.spec.uses;
  uses.request += member.spec.uses.request;
  uses.ports.insert(uses.ports.end(), member.spec.uses.ports.begin(), member.spec.uses.ports.end());
  terms_.keeps_devices |= plugins::may_need_devices(member, node);
}

void reservation_plan::add_room(const model::resource_list& request, const std::string& node) {
  on(node).spec.uses.request += request;
}

/// First in the proportions of the whole, as the pods that are to come most likely have those.
bool reservation_plan::add_across(load wanted, std::span<std::pair<const plugins::node_info*, load>> nodes,
                                  const gang_room& room) {
  for (const bool keeps_proportions : {true, false}) {
    for (auto& [row, free] : nodes) {
      if (is_zero(wanted))
        return true;
      std::pair<model::int128, model::int128> part{1, 1};
      for (std::size_t i = 0; keeps_proportions && i < wanted.size(); ++i)
        if (free[i] * part.second < wanted[i] * part.first)
          part = {free[i], wanted[i]};
      auto share = wanted;
      for (std::size_t i = 0; i < wanted.size(); ++i)
        share[i] = std::min(free[i], static_cast<std::int64_t>(wanted[i] * part.first / part.second));
      if (is_zero(share))
        continue;
      add_room(room.as_request(share), row->node->name);
      take(wanted, share);
      take(free, share);
    }
  }
  return is_zero(wanted);
}

std::vector<std::string> reservation_plan::nodes() const {
  std::vector<std::string> names;
  names.reserve(kept_.size());
  for (const auto& [node, placeholder] : kept_)
    names.push_back(node);
  return names;
}

std::map<std::string, model::pod_ptr> reservation_plan::placeholders(const model::pod& example,
                                                                     bool may_preempt) const {
  model::rare_spec rare{.job = example.spec.rare->job};
  rare.reservation.edit() = terms_;
  const auto shared = std::make_shared<const model::rare_spec>(std::move(rare));
  std::map<std::string, model::pod_ptr> all;
  for (const auto& [node, kept] : kept_) {
    auto own = std::make_shared<model::pod>(kept);
    own->namespace_name = terms_.group.namespace_name;
    own->name = terms_.group.name;
    own->uid = terms_.id();
    own->spec.priority = example.spec.priority;
    own->spec.may_preempt = may_preempt;
    own->spec.rare.held = shared;
    all[node] = std::move(own);
  }
  return all;
}

} // namespace usher::scheduling
