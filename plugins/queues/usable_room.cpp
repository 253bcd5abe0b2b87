#include "usher/plugins/queues/usable_room.hpp"

namespace usher::plugins {
namespace {

std::size_t number_of_class(const std::string& name, resource_numbers& numbers) {
  return numbers.number_of(std::string{model::queue_device_prefix} + name);
}

} // namespace

amounts usable_room::charge_of(const model::pod& pod, const node_table& cluster, resource_numbers& numbers,
                               bool* is_provisional) const {
  auto charge = numbers.of(pod.spec.uses.request);
  const auto devices = devices_requested_by(pod, cluster);
  for (const auto& [name, count] : devices.by_class)
    charge.at(number_of_class(name, numbers)) += count;
  for (const auto& name : devices.all_of) {
    const auto resource = number_of_class(name, numbers);
    charge.at(resource) += std::max<amounts::value>(0, largest_[resource] - 1);
  }
  if (is_provisional != nullptr)
    *is_provisional = devices.lacks_a_claim || !devices.all_of.empty();
  return charge;
}

bool usable_room::exceeds_every_node(const model::resource_list& request, resource_numbers& numbers) const {
  const auto wanted = numbers.of(request);
  for (std::size_t resource = 0; resource < wanted.size(); ++resource)
    if (largest_[resource] > 0 && wanted[resource] > largest_[resource])
      return true;
  return false;
}

void usable_room::note_pod(row_id row, const model::pod& placed, int sign) {
  const bool is_outsider = placed.job() == nullptr;
  if (is_outsider) {
    auto& count = outsiders_[placed.spec.priority];
    count += sign;
    if (count == 0)
      outsiders_.erase(placed.spec.priority);
  }
  if (is_outsider || row >= rows_.size() || !rows_[row].is_usable)
    stale_rows_.insert(row);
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

usable_room::node_share usable_room::measure(const node_info& row, const node_table& cluster,
                                             cel::dialect spoken, resource_numbers& numbers) {
  node_share own{row.node && is_usable(*row.node)};
  if (row.node && !row.node->unschedulable) {
    own.offered = numbers.of(row.node->allocatable);
    for (const auto& [device_class, count] : count_devices_by_class(row, cluster, spoken, selectors_)) {
      own.offered.at(number_of_class(device_class->key.name, numbers)) += count;
      if (const auto& name = device_class->as<model::device_class>().extended_resource;
          !name.empty() && row.node->allocatable[name] == 0)
        own.offered.at(numbers.number_of(name)) += count;
    }
  }
  amounts used;
  for (const auto& each : row.pods)
    if ((each.pod->job() == nullptr) == own.is_usable)
      used.add(charge_of(*each.pod, cluster, numbers));
  own.total = own.is_usable ? own.offered.beyond(used) : used;
  return own;
}

bool usable_room::refresh(const node_table& cluster, cel::dialect spoken, resource_numbers& numbers) {
  rows_.resize(cluster.rows().size());
  if (is_all_stale_ || has_other_tolerations_)
    for (const auto& row : cluster.rows())
      if (is_all_stale_ || (row.node && is_usable(*row.node) != rows_[row.row].is_usable))
        stale_rows_.insert(row.row);
  is_all_stale_ = has_other_tolerations_ = false;
  for (const auto& name : std::exchange(stale_nodes_, {}))
    if (const auto* row = cluster.find(name))
      stale_rows_.insert(row->row);
  if (stale_rows_.empty())
    return false;

  const auto before = total_;
  bool has_shrunk = false;
  for (const auto row : std::exchange(stale_rows_, {})) {
    const auto old = std::exchange(rows_[row], measure(cluster.rows()[row], cluster, spoken, numbers));
    total_.add(old.total, -1);
    total_.add(rows_[row].total);
    offered_.add(old.offered, -1);
    offered_.add(rows_[row].offered);
    largest_.raise_to(rows_[row].offered);
    has_shrunk |= !old.offered.is_within(rows_[row].offered);
  }
  if (has_shrunk) {
    largest_ = {};
    for (const auto& each : rows_)
      largest_.raise_to(each.offered);
  }
  return total_ != before;
}

} // namespace usher::plugins
