#include "usher/plugins/queues/usable_room.hpp"

namespace usher::plugins {

amounts usable_room::devices_for(const model::device_demand& demand, const model::resource_claim& claim,
                                 resource_numbers& numbers) const {
  const auto resource = numbers.number_of_class(demand.class_name);
  amounts result;
  result.at(resource) =
    device_count_of(demand, claim).value_or(std::max<std::int64_t>(1, narrowed(largest_[resource])));
  return result;
}

bool usable_room::is_large_enough(row_id row, const amounts& request) const {
  for (std::size_t resource = 0; resource < request.size(); ++resource)
    if (largest_[resource] > 0 && request[resource] > rows_[row].offered[resource])
      return false;
  return true;
}

bool usable_room::exceeds_every_node(const amounts& request, const resource_numbers& numbers) const {
  for (std::size_t resource = 0; resource < request.size(); ++resource)
    if (request[resource] > largest_[resource] &&
        (largest_[resource] > 0 || !numbers.is_device_class(resource)))
      return true;
  return false;
}

usable_room::row_state& usable_room::mark_stale(row_id row) {
  states_.resize(std::max<std::size_t>(states_.size(), row + 1));
  if (!std::exchange(states_[row].is_stale, true))
    stale_rows_.push_back(row);
  return states_[row];
}

void usable_room::note_pod(row_id row, const model::pod& placed, int sign) {
  const bool is_outsider = placed.job() == nullptr;
  if (is_outsider) {
    auto& count = outsiders_[placed.spec.priority];
    count += sign;
    if (count == 0)
      outsiders_.erase(placed.spec.priority);
  }
  if (is_outsider || row >= states_.size() || !states_[row].is_usable)
    mark_stale(row);
}

void usable_room::note_tolerations(const model::pod& pod, int sign) {
  auto known =
    std::ranges::find_if(tolerations_, [&](const auto& each) { return each.first == pod.spec.tolerations; });
  if (known == tolerations_.end())
    known = tolerations_.emplace(known, pod.spec.tolerations, 0);
  has_other_tolerations_ |= known->second == 0;
  known->second += sign;
  if (known->second == 0) {
    tolerations_.erase(known);
    has_other_tolerations_ = true;
  }
}

void usable_room::note_devices(const object_change& what) {
  is_all_stale_ |= what.key().kind == model::resource::device_classes;
  for (const auto* version : {&what.before, &what.after})
    if (const auto* slice = content_of<model::resource_slice>(*version); slice != nullptr && slice->reach)
      stale_nodes_.insert(slice->reach->node);
}

bool usable_room::is_usable(const model::node& node) const {
  const auto lets_on = [&](const auto& each) { return !keeps_off(node.taints, each.first); };
  return !node.unschedulable && (!keeps_off(node.taints, {}) || std::ranges::any_of(tolerations_, lets_on));
}

amounts usable_room::use_on(const node_info& row, bool of_queues, const node_table& cluster,
                            resource_numbers& numbers) const {
  amounts used;
  std::set<const model::resource_claim*> claims;
  for (const auto& [pod, reservations] : row.pods) {
    if ((pod->job() != nullptr) != of_queues)
      continue;
    used.add(numbers.of(pod->spec.uses.request));
    for (const auto& use : pod->spec.resource_claims)
      if (const auto* claim = content_of<model::resource_claim>(
            cluster.objects()[{model::resource::resource_claims, pod->namespace_name, use.name}]);
          claim != nullptr && claims.insert(claim).second)
        for (const auto& request : claim->requests)
          used.add(devices_for(chosen_demand(request, *claim), *claim, numbers));
  }
  return used;
}

usable_room::node_share usable_room::measure(const node_info& row, const node_table& cluster,
                                             cel::dialect spoken, resource_numbers& numbers) {
  node_share own;
  if (row.node && !row.node->unschedulable) {
    own.offered = numbers.of(row.node->allocatable);
    for (const auto& [device_class, count] : count_devices_by_class(row, cluster, spoken, selectors_)) {
      auto& offered = own.offered.at(numbers.number_of_class(device_class->key.name));
      offered = std::max<amounts::value>(offered, count); // The node may advertise the same devices.
    }
  }
  const bool is_whole = states_[row.row].is_usable = row.node && is_usable(*row.node);
  own.total =
    is_whole ? own.offered.beyond(use_on(row, false, cluster, numbers)) : use_on(row, true, cluster, numbers);
  return own;
}

usable_room::news usable_room::refresh(const node_table& cluster, cel::dialect spoken,
                                       resource_numbers& numbers) {
  rows_.resize(cluster.rows().size());
  states_.resize(rows_.size());
  if (is_all_stale_ || has_other_tolerations_)
    for (const auto& row : cluster.rows())
      if (is_all_stale_ || (row.node && is_usable(*row.node) != states_[row.row].is_usable))
        mark_stale(row.row);
  is_all_stale_ = has_other_tolerations_ = false;
  for (const auto& name : std::exchange(stale_nodes_, {}))
    if (const auto* row = cluster.find(name))
      mark_stale(row->row);

  const auto before = std::pair{total_, largest_};
  news changed;
  bool has_shrunk = false;
  std::ranges::sort(stale_rows_);
  for (const auto row : stale_rows_) {
    auto& own = rows_[row];
    auto now = measure(cluster.rows()[row], cluster, spoken, numbers);
    total_.add(own.total, -1);
    total_.add(now.total);
    states_[row].is_stale = false;
    if (std::exchange(states_[row].has_new_node, false) || own.offered != now.offered) {
      changed.nodes.push_back(row);
      offered_.add(own.offered, -1);
      offered_.add(now.offered);
      largest_.raise_to(now.offered);
      has_shrunk |= !own.offered.is_within(now.offered);
    }
    own = std::move(now);
  }
  stale_rows_.clear();
  if (has_shrunk) {
    largest_ = {};
    for (const auto& each : rows_)
      largest_.raise_to(each.offered);
  }
  changed.total = total_ != before.first;
  changed.largest = largest_ != before.second;
  return changed;
}

} // namespace usher::plugins
