#include "usher/explain/plans/room_maker.hpp"

#include "usher/plugins/devices/device_counts.hpp"
#include "usher/scheduling/moves/placement_trial.hpp"

namespace usher::explain {
namespace {

constexpr std::size_t most_nodes_compared = 8;
constexpr std::size_t most_nodes_failed = 64;
constexpr std::size_t most_nodes_for_a_move = 4;
constexpr int most_covers = 4;

/// Higher for a pod that may keep the other off its node in some way that `amounts` do not show.
int suspicion_of(const model::pod& placed, const model::pod& wanted) {
  const auto has_devices = [](const model::pod& pod) {
    return !pod.spec.resource_claims.empty() || !pod.spec.uses.request.scalars.empty();
  };
  const auto repels = [](const model::pod& one, const model::pod& other) {
    return std::ranges::any_of(one.spec.affinity_terms, [&](const model::affinity_term& term) {
      return term.is_required && term.repels && term.selector && term.selector->matches(other.labels);
    });
  };
  if (repels(placed, wanted) || repels(wanted, placed) ||
      (!placed.spec.uses.ports.empty() && !wanted.spec.uses.ports.empty()))
    return 2;
  return (has_devices(placed) && has_devices(wanted)) ||
             (!placed.spec.volume_claims.empty() && !wanted.spec.volume_claims.empty())
           ? 1
           : 0;
}

} // namespace

room_maker::pod_list room_maker::leavers_of(node_index host, const pod_list& spared) const {
  pod_list found;
  for (const auto each : cluster_.node(host).workloads)
    if (cluster_.pod(each).may_move() && !is_stuck_[each] && std::ranges::count(spared, each) == 0)
      found.push_back(each);
  return found;
}

std::optional<room_maker::pod_list> room_maker::cover(pod_index index, node_index host,
                                                      const pod_list& spared, bool is_thorough) const {
  auto leavers = leavers_of(host, spared);
  if (is_thorough)
    std::ranges::stable_sort(leavers, {}, [&](pod_index each) { return cluster_.pod(each).cost(); });
  std::vector<amounts> items;
  items.reserve(leavers.size());
  for (const auto each : leavers)
    items.push_back(cluster_.pod(each).takes());
  const auto chosen = smallest_cover(shortfall(cluster_.pod(index).need, cluster_.node(host).free), items,
                                     cluster_.scale(), is_thorough);
  if (!chosen)
    return std::nullopt;
  pod_list found;
  for (const auto position : *chosen)
    found.push_back(leavers[position]);
  return found;
}

bool room_maker::fits_without(pod_index index, node_index host, const pod_list& leaving) {
  auto& table = cluster_.transaction();
  const auto& row = *cluster_.node(host).row;
  const auto mark = table.mark();
  for (const auto each : leaving)
    table.evict(cluster_.pod(each).placed->uid, row);
  const auto& pod = cluster_.pod(index);
  const scheduling::placement_trial trial{cluster_.request().profiles, pod.original, table, pod.within.get()};
  const bool fits = trial.refusal().empty() && trial.filter(row).passed();
  table.take_back(mark);
  table.take_changes();
  return fits;
}

/// Adds the pods that are in the way by their devices, ports or rules.
std::optional<room_maker::pod_list>
room_maker::with_other_obstacles(pod_index index, node_index host, pod_list leaving, const pod_list& spared) {
  if (fits_without(index, host, leaving))
    return leaving;
  auto all = leavers_of(host, spared);
  if (!fits_without(index, host, all))
    return std::nullopt;
  const auto rank = [&](pod_index each) {
    return std::pair{suspicion_of(*cluster_.pod(each).placed, *cluster_.pod(index).original),
                     std::ranges::count(leaving, each)};
  };
  auto likely = all;
  std::erase_if(likely, [&](pod_index each) { return rank(each) == decltype(rank(each)){}; });
  if (fits_without(index, host, likely))
    all = std::move(likely);
  std::ranges::stable_sort(all, {}, rank);
  for (const auto each : pod_list{all}) {
    auto fewer = all;
    std::erase(fewer, each);
    if (fits_without(index, host, fewer))
      all = std::move(fewer);
  }
  return all;
}

bool room_maker::clear(pod_index index, node_index host, const move_order& own, const move_order& order,
                       std::size_t most_moves) {
  auto elsewhere = order;
  elsewhere.rank = [&](node_index other) { return other == host ? move_order::never : order.rank(other); };
  auto there = own;
  there.among = {&host, 1};
  const auto before = cluster_.steps().size();
  pod_list spared;
  for (int tries = 0; tries < most_covers; ++tries) {
    auto leaving = cover(index, host, spared, true);
    if (leaving && cluster_.pod(index).node == no_node)
      leaving = with_other_obstacles(index, host, std::move(*leaving), spared);
    if (!leaving || leaving->size() > most_moves)
      return false;
    std::ranges::stable_sort(*leaving, std::greater{}, [&](pod_index each) {
      return cluster_.scale().size_of(cluster_.pod(each).need);
    });
    const auto stays = std::ranges::find_if_not(*leaving, [&](pod_index each) {
      auto packed = elsewhere;
      packed.rank = [&](node_index other) {
        return elsewhere.rank(other) + mover_.tightest_first(each, other);
      };
      return mover_.move(each, packed);
    });
    if (stays == leaving->end() && mover_.move(index, there))
      return true;
    cluster_.take_back(before);
    if (stays == leaving->end())
      return false;
    spared.push_back(*stays);
    if (stays == leaving->begin() && cluster_.pod(index).node == no_node)
      is_stuck_[*stays] = true;
  }
  return false;
}

std::vector<node_index> room_maker::cheapest_nodes(pod_index index, std::span<const node_index> among) {
  const auto& pod = cluster_.pod(index);
  const auto devices = plugins::devices_requested_by(*pod.original, cluster_.table());
  auto key = model::mix(pod.node_choice, devices);
  for (const auto amount : pod.need)
    key = model::mix(key, amount);
  if (std::exchange(estimated_for_, key) != key)
    estimates_.assign(cluster_.nodes().size(), {});
  const auto work_out = [&](node_index host) {
    const auto& node = cluster_.node(host);
    const auto leaving = mover_.admits(index, host) ? cover(index, host, {}, false) : std::nullopt;
    estimate found{node.version, leaving ? leaving->size() : SIZE_MAX};
    for (const auto each : leaving.value_or(pod_list{}))
      found.size += cluster_.scale().size_of(cluster_.pod(each).need);
    // How many of those with devices have to go is found only by trying. The fewer there are, the better.
    const auto [all, in_use] = devices > 0 ? plugins::count_devices_on(*node.row) : plugins::device_count{};
    if (leaving && in_use > 0 && all - in_use < devices) {
      const auto holders = std::ranges::count_if(node.workloads, [&](pod_index each) {
        return !cluster_.pod(each).placed->spec.resource_claims.empty();
      });
      found.moves =
        std::max<std::size_t>(found.moves, (holders * (devices - all + in_use) + in_use - 1) / in_use);
    }
    return found;
  };
  std::vector<node_index> found;
  const auto consider = [&](node_index host) {
    if (estimates_[host].version != cluster_.node(host).version)
      estimates_[host] = work_out(host);
    if (estimates_[host].moves != SIZE_MAX)
      found.push_back(host);
  };
  std::ranges::for_each(among, consider);
  for (node_index host = 0; among.empty() && host < estimates_.size(); ++host)
    consider(host);
  const auto kept = std::min(found.size(), most_nodes_compared + most_nodes_failed);
  std::ranges::partial_sort(found, found.begin() + static_cast<std::ptrdiff_t>(kept), {},
                            [&](node_index host) {
                              return std::tuple{estimates_[host].moves, estimates_[host].size, host};
                            });
  found.resize(kept);
  return found;
}

bool room_maker::place(pod_index index, std::span<const node_index> among, const move_order& order) {
  const move_order own{.rank = [](node_index) { return 0.0; }, .room = order.room};
  const auto before = cluster_.steps().size();
  std::optional<node_index> best;
  auto fewest = SIZE_MAX;
  std::size_t compared = 0;
  for (const auto host : cheapest_nodes(index, among)) {
    const auto least = estimates_[host].moves;
    if (least >= fewest || compared == most_nodes_compared)
      break;
    if (!clear(index, host, own, order, fewest - 1))
      continue;
    ++compared;
    fewest = cluster_.steps().size() - before - 1;
    if (fewest <= least)
      return true;
    best = host;
    cluster_.take_back(before);
  }
  return best && clear(index, *best, own, order, SIZE_MAX);
}

bool room_maker::move(pod_index index, const move_order& own, const move_order& order,
                      std::size_t most_moves) {
  const auto& pod = cluster_.pod(index);
  std::vector<std::pair<double, node_index>> near;
  for (node_index host = 0; pod.may_move() && host < cluster_.nodes().size(); ++host)
    if (const auto lacking = shortfall(pod.need, cluster_.node(host).free);
        lacking != amounts{} && host != pod.node && own.rank(host) < move_order::never)
      near.emplace_back(cluster_.scale().size_of(lacking), host);
  std::ranges::make_heap(near, std::greater{});
  for (std::size_t tried = 0; !near.empty() && tried < most_nodes_for_a_move; near.pop_back()) {
    std::ranges::pop_heap(near, std::greater{});
    const auto host = near.back().second;
    if (!mover_.admits(index, host))
      continue;
    ++tried;
    if (clear(index, host, own, order, most_moves))
      return true;
  }
  return false;
}

} // namespace usher::explain
