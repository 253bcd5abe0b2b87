#include "usher/plugins/fragmentation/node_rooms.hpp"

#include "usher/plugins/devices/inventory.hpp"

namespace usher::plugins {
namespace {

/// More units of one resource than this count as this many, so that thousandths of them cannot overflow.
constexpr std::int64_t most_units = std::int64_t{1} << 40;

int thousandths(model::int128 part, std::int64_t all) {
  return all <= 0 ? 0
                  : static_cast<int>(std::clamp<model::int128>(part * whole_device / all, 0, whole_device));
}

/// Of the capacity that is fullest. Shares are rounded down, so this is rounded up.
int free_share_of(const inventory::offer& item) {
  if (item.users == 0)
    return whole_device;
  if (!item.is_shareable || item.is_taken_whole)
    return 0;
  int used = 1;
  for (std::size_t i = 0; i < item.used.size(); ++i)
    used = std::max(used, thousandths(item.used[i], item.device->capacity[i].milli));
  return whole_device - used;
}

/// The mean over the counters, as each slice of memory may be a counter of its own.
template <class Drawn>
int share_of_counters(const model::counter_set& set, Drawn drawn) {
  int sum = 0;
  for (const auto& counter : set.counters)
    sum += thousandths(drawn(counter), counter.milli);
  return sum / std::max(static_cast<int>(set.counters.size()), 1);
}

/// The partitions that draw on one counter set.
struct partitions {
  const model::counter_set* set = nullptr;
  device_traits traits;
  own_device device;

  void add(const model::device& partition, mix_members kinds) {
    const auto& wanted = partition.consumes.front().counters;
    const auto share = std::max(1, share_of_counters(*set, [&](const model::named_amount& counter) {
                                  const auto found =
                                    std::ranges::find(wanted, counter.name, &model::named_amount::name);
                                  return found == wanted.end() ? 0 : found->milli;
                                }));
    for_each_bit(kinds, [&](std::uint32_t kind) {
      auto& smallest = traits.partition_shares[kind];
      smallest = smallest == 0 ? share : std::min(smallest, share);
    });
    traits.kinds |= kinds;
    device.offered_as.push_back(&partition);
  }
};

} // namespace

bool node_rule::admits(const model::node& node) const {
  const auto has = [&](const model::label& wanted) {
    const auto* value = find_label(node.labels, wanted.key);
    return value != nullptr && *value == wanted.value;
  };
  return !node.unschedulable && std::ranges::all_of(labels, has) && affinity.matches(node) &&
         !keeps_off(node.taints, tolerations);
}

const workload_mix& node_rooms::use_mix(const edition& mix) {
  if (mix.digest != mix_.digest || mix_.value.empty()) {
    mix_ = mix;
    types_.clear();
    kinds_by_fingerprint_.clear();
    selectors_.trim();
    for (row_id row = 0; row < is_stale_.size(); ++row)
      row_changed({.row = row});
  }
  return this->mix();
}

const scarcity& node_rooms::use_supply(const edition& supply) {
  if (supply.digest != supply_.digest || supply_.value.empty())
    supply_ = supply;
  return supply_.value.as<scarcity>();
}

void node_rooms::row_changed(const node_info& row) {
  if (row.row >= is_stale_.size()) {
    is_stale_.resize(row.row + 1);
    rooms_.resize(row.row + 1);
    summaries_.resize(row.row + 1);
  }
  if (!is_stale_[row.row])
    stale_.push_back(row.row);
  is_stale_[row.row] = true;
}

void node_rooms::refresh(const node_table& nodes) {
  for (const auto row : stale_) {
    const auto& node = nodes.rows()[row];
    const auto& room = rooms_[row] = node.node ? room_on(node) : node_room{};
    summaries_[row] = {room.cpu, room.memory, room.digest()};
    is_stale_[row] = false;
  }
  stale_.clear();
}

mix_members node_rooms::groups_for(const model::node& node, mix_members kinds) const {
  mix_members groups = 0;
  for (std::size_t position = 0; const auto& each : mix().groups) {
    if ((kinds >> each.kind & 1) != 0 && each.nodes.admits(node))
      groups |= mix_members{1} << position;
    ++position;
  }
  return groups;
}

mix_members node_rooms::kinds_of(const std::string& driver, const model::device& device) {
  if (kinds_by_fingerprint_.size() > selector_cache::max_answers)
    kinds_by_fingerprint_.clear();
  const auto [known, is_new] = kinds_by_fingerprint_.try_emplace(device.fingerprint);
  if (!is_new)
    return known->second;
  search_clock unlimited{model::duration::max()}; // Each evaluation has a limit of its own.
  const auto selects = [&](const std::string& text) {
    auto& selector = selectors_.compiled(text, dialect_of(mix().enabled), unlimited);
    return selectors_.evaluate(selector, driver, device, unlimited).matches;
  };
  for (std::size_t position = 0; const auto& each : mix().kinds) {
    if (each.takes_dra_devices && std::ranges::all_of(each.selectors, selects))
      known->second |= mix_members{1} << position;
    ++position;
  }
  return known->second;
}

/// The capacity is given apart, so that it is copied only for a new type.
const device_type* node_rooms::type_with(const device_traits& traits,
                                         const std::vector<model::device_capacity>& capacity) {
  const auto digest = model::hash_of(capacity, model::hash_of(traits));
  auto& known = types_[digest];
  if (!known) {
    auto whole = traits;
    whole.capacity = capacity;
    known = std::make_unique<device_type>(std::move(whole), digest, mix());
  }
  return known.get();
}

std::vector<own_device> node_rooms::devices_on(const node_info& node) {
  if (!node.local_objects || node.local_objects->pools.empty() ||
      std::ranges::none_of(mix().kinds, &device_kind::takes_dra_devices))
    return {};
  const auto admitted = groups_for(*node.node, ~mix_members{0});
  const auto type_of = [&](device_traits traits, const std::vector<model::device_capacity>& capacity) {
    for_each_bit(admitted, [&, &groups = mix().groups](std::uint32_t group) {
      traits.groups |= (traits.kinds >> groups[group].kind & 1) << group;
    });
    return type_with(traits, capacity);
  };
  inventory amounts{*node.node, node.local_objects->pools, {}, mix().enabled};
  std::vector<own_device> all;
  all.reserve(amounts.offers().size());
  std::vector<partitions> by_set;
  const inventory::offer* last = nullptr;
  for (const auto& item : amounts.offers()) {
    const auto kinds = item.reach().node == node.node->name ? kinds_of(item.slice->driver, *item.device) : 0;
    if (kinds == 0)
      continue;
    if (const auto* set = amounts.counters_of(item)) {
      auto own = std::ranges::find(by_set, set, &partitions::set);
      if (own == by_set.end())
        own = by_set.insert(own, {set, {.partition_shares = std::vector<std::int32_t>(mix().kinds.size())}});
      own->add(*item.device, kinds);
      continue;
    }
    const bool is_like_last = last != nullptr && all.back().type->traits().kinds == kinds &&
                              last->is_shareable == item.is_shareable &&
                              last->device->capacity == item.device->capacity;
    all.push_back(
      {is_like_last ? all.back().type : type_of({kinds, 0, item.is_shareable}, item.device->capacity),
       free_share_of(item),
       {item.device}});
    last = &item;
  }
  for (auto& [set, traits, device] : by_set) {
    device.type = type_of(traits, {});
    device.free =
      whole_device - share_of_counters(*set, [&](const auto& each) { return amounts.drawn_of(each); });
    all.push_back(std::move(device));
  }
  return all;
}

node_room node_rooms::room_on(const node_info& node) {
  const auto& allocatable = node.node->allocatable;
  const auto& used = node.used.request;
  const auto free = [](std::int64_t all, std::int64_t taken) { return all > taken ? all - taken : 0; };
  node_room room{static_cast<double>(free(allocatable.cpu, used.cpu)),
                 static_cast<double>(free(allocatable.memory, used.memory)),
                 static_cast<double>(free(allocatable.pods, used.pods))};
  for (const auto& [name, amount] : allocatable.scalars) {
    mix_members kinds = 0;
    for (std::size_t position = 0; position < mix().kinds.size(); ++position)
      kinds |= mix_members{mix().kinds[position].resource == name ? 1U : 0U} << position;
    if (kinds != 0 && amount > 0)
      room.devices.push_back({type_with({kinds, groups_for(*node.node, kinds)}, {}),
                              std::min(amount, most_units), std::min(free(amount, used[name]), most_units)});
  }
  for (const auto& each : devices_on(node)) {
    auto own = std::ranges::find(room.devices, each.type, &free_devices::type);
    if (own == room.devices.end())
      own = room.devices.insert(own, {each.type});
    ++own->all;
    if (each.free == whole_device)
      ++own->whole;
    else if (each.free > 0)
      own->remainders.insert(std::ranges::lower_bound(own->remainders, each.free),
                             static_cast<std::int16_t>(each.free));
  }
  if (room.devices.empty())
    room.pods = 0; // It would not bear on the score, and more nodes are then alike.
  return room;
}

} // namespace usher::plugins
