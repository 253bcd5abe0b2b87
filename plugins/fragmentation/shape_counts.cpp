#include "usher/plugins/fragmentation/shape_counts.hpp"

#include <map>

namespace usher::plugins {
namespace {

/// So much of the demand is taken to be for whole nodes on top, as the first such job has yet to be seen.
constexpr float assumed_share_of_whole_nodes = 1.0F / 64;

/// Such a pod says nothing of where later ones will have to go.
bool was_tied_to_its_node(const model::pod& pod) {
  return find_label(pod.spec.node_selector, "kubernetes.io/hostname") != nullptr ||
         pod.spec.affinity.named_nodes().has_value();
}

float devices_in(const demand_shape& shape) {
  return shape.pods * static_cast<float>(std::max(shape.count, 1));
}

void add_whole_nodes(workload_mix& mix) {
  std::vector<float> by_group(mix.groups.size());
  for (const auto& each : mix.shapes)
    by_group[each.group] += devices_in(each);
  // The groups are in the order of their size, so each kind's largest comes first.
  mix_members kinds = 0;
  for (std::uint32_t group = 0; group < mix.groups.size(); ++group)
    if (const auto own = mix_members{1} << mix.groups[group].kind;
        (std::exchange(kinds, kinds | own) & own) == 0)
      mix.shapes.push_back({.group = group,
                            .count = demand_shape::whole_node,
                            .pods = assumed_share_of_whole_nodes * by_group[group]});
}

void list_large_shapes(workload_mix& mix) {
  auto& large = mix.large_shapes;
  for (std::uint32_t position = 0; position < mix.shapes.size(); ++position)
    if (mix.shapes[position].count != 1)
      large.push_back(position);
  std::ranges::stable_sort(large, std::greater{},
                           [&](auto position) { return devices_in(mix.shapes[position]); });
  large.resize(std::min(large.size(), workload_mix::most_large_shapes));
}

} // namespace

void shape_counts::set_pending(const model::pod_ptr& pod, bool is_pending) {
  note_change(pod, [&](record& own) { own.is_pending = is_pending; });
}

void shape_counts::set_placed(const model::pod_ptr& pod, bool is_placed) {
  note_change(pod, [&](record& own) { own.placements += is_placed ? 1 : -1; });
}

void shape_counts::note_change(const model::pod_ptr& pod, const std::function<void(record&)>& alter) {
  const auto entry = pods_.try_emplace(pod->uid).first;
  auto& own = entry->second;
  const bool was_placed = own.placements > 0;
  alter(own);
  if (own.is_pending || own.placements > 0) {
    const bool is_the_same = own.pod && (own.pod == pod || own.pod->spec == pod->spec);
    if (!is_the_same ||
        (was_placed != (own.placements > 0) && (!counts_pending || was_tied_to_its_node(*pod))))
      unread_.insert(pod->uid);
    own.pod = pod;
    return;
  }
  own.pod = pod;
  withdraw(own);
  unread_.erase(pod->uid);
  pods_.erase(entry);
}

void shape_counts::object_changed(const object_change& what) {
  if (what.key().kind == model::resource::device_classes)
    for (const auto& [uid, each] : pods_)
      unread_.insert(uid);
  if (!what.before && !by_missing_claim_.empty())
    for (auto [each, end] = by_missing_claim_.equal_range(what.key()); each != end; ++each)
      unread_.insert(each->second);
}

void shape_counts::count(std::uint64_t key, int pods) {
  const auto entry = shapes_.find(key);
  auto& own = entry->second;
  distance_ -= std::abs(own.pods - own.pods_in_mix);
  own.pods += pods;
  distance_ += std::abs(own.pods - own.pods_in_mix);
  if (own.pods == 0 && own.pods_in_mix == 0)
    shapes_.erase(entry);
}

void shape_counts::withdraw(record& each) {
  for (const auto key : std::exchange(each.shapes, {}))
    count(key, -1);
  if (const auto claim = std::exchange(each.missing_claim, std::nullopt)) {
    const auto [first, end] = by_missing_claim_.equal_range(*claim);
    by_missing_claim_.erase(
      std::find_if(first, end, [&](const auto& one) { return one.second == each.pod->uid; }));
  }
}

void shape_counts::read(record& each, const object_table& objects) {
  withdraw(each);
  const auto& pod = *each.pod;
  if (each.placements > 0 ? was_tied_to_its_node(pod) : !counts_pending)
    return;
  auto [wanted, missing_claim] = devices_wanted_by(pod, objects, enabled);
  if (missing_claim)
    by_missing_claim_.emplace(*missing_claim, pod.uid);
  each.missing_claim = std::move(missing_claim);
  const auto& request = pod.spec.uses.request;
  const node_rule nodes{pod.spec.node_selector, pod.spec.affinity.required, pod.spec.tolerations};
  for (const auto& devices : wanted) {
    if (devices.is_fallback)
      continue;
    const auto group = model::hash_of(nodes, devices.kind_key());
    auto capacity = devices.capacity();
    const auto key = model::hash_of(
      capacity, model::mix(model::mix(model::mix(group, devices.count), request.cpu), request.memory));
    if (!shapes_.contains(key))
      shapes_[key] = {group,
                      devices.kind(),
                      nodes,
                      {0, devices.count, std::move(capacity), static_cast<float>(request.cpu),
                       static_cast<float>(request.memory)}};
    count(each.shapes.emplace_back(key), 1);
    has_new_group_ |= groups_in_mix_.size() < workload_mix::most_groups && !groups_in_mix_.contains(group);
  }
}

bool shape_counts::update(const object_table& objects) {
  if (!unread_.empty())
    for (const auto& uid : std::exchange(unread_, {}))
      read(pods_.find(uid)->second, objects);
  return has_new_group_ || (distance_ > 0 && distance_ * 8 >= pods_in_mix_);
}

workload_mix shape_counts::take_mix() {
  std::erase_if(shapes_, [](const auto& each) { return each.second.pods == 0; });
  std::vector<std::pair<std::uint64_t, const shape*>> all;
  all.reserve(shapes_.size());
  std::map<std::uint64_t, std::int64_t> pods_by_group;
  pods_in_mix_ = distance_ = 0;
  has_new_group_ = false;
  for (auto& [key, each] : shapes_) {
    pods_in_mix_ += each.pods_in_mix = each.pods;
    pods_by_group[each.group] += each.pods;
    all.emplace_back(key, &each);
  }
  // The largest shape of each group is kept before any other.
  std::ranges::sort(all, {}, [&](const auto& each) {
    return std::tuple{-pods_by_group[each.second->group], each.second->group, -each.second->pods, each.first};
  });
  workload_mix mix{enabled};
  groups_in_mix_.clear();
  std::vector<demand_shape> others;
  for (const auto& [key, each] : all) {
    const bool is_first = !groups_in_mix_.contains(each->group);
    if (is_first && mix.groups.size() == workload_mix::most_groups)
      break;
    if (is_first) {
      auto kind = std::ranges::find(mix.kinds, each->kind.key, &device_kind::key);
      if (kind == mix.kinds.end())
        kind = mix.kinds.insert(kind, each->kind);
      mix.groups.push_back({static_cast<std::uint32_t>(kind - mix.kinds.begin()), each->nodes});
      groups_in_mix_.insert(each->group);
    }
    auto& own = (is_first ? mix.shapes : others).emplace_back(each->demand);
    own.group = static_cast<std::uint32_t>(mix.groups.size() - 1);
    own.pods = static_cast<float>(each->pods);
  }
  std::ranges::stable_sort(others, std::greater{}, devices_in);
  others.resize(std::min(others.size(), workload_mix::most_shapes - mix.shapes.size()));
  std::ranges::move(others, std::back_inserter(mix.shapes));
  add_whole_nodes(mix);
  list_large_shapes(mix);
  return mix;
}

} // namespace usher::plugins
