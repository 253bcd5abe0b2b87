#include "usher/scheduling/gangs/role_packing.hpp"

#include "usher/model/base/hash.hpp"

#include <numeric>

namespace usher::scheduling {
namespace {

/// The search recurses for each role and for each node.
constexpr std::size_t most_roles = 16;
constexpr std::size_t most_nodes = 2048;

/// So many members of each role.
using mix = boost::container::small_vector<std::int64_t, 4>;

class packing_search {
public:
  packing_search(std::span<const gang_room::role> roles, std::int64_t& steps)
    : roles_(roles), steps_(steps) {}

  /// `most` is for each role by itself.
  void add_node(const plugins::node_info* row, load room, mix most) {
    load usable(room.size());
    for (std::size_t role = 0; role < roles_.size(); ++role)
      give(usable, roles_[role].request, most[role]);
    for (std::size_t i = 0; i < room.size(); ++i)
      room[i] = std::min(room[i], usable[i]);
    nodes_.push_back({row, std::move(room), std::move(most)});
  }

  packing run() {
    mix left;
    for (const auto& each : roles_)
      left.push_back(std::ssize(each.members));
    sum_up_from_each_node();
    packing found;
    if (nodes_.empty() || !fill(0, left))
      return found;
    std::vector<std::size_t> next(roles_.size());
    for (const auto& node : nodes_)
      for (std::size_t role = 0; role < node.chosen.size(); ++role)
        for (auto count = node.chosen[role]; count > 0; --count)
          found.emplace_back(roles_[role].members[next[role]++], node.row);
    return found;
  }

private:
  struct node_room {
    const plugins::node_info* row = nullptr;
    load room;
    mix most;
    load room_from_here; ///< With that of the later nodes, as is the next.
    mix most_from_here;
    mix chosen;
  };

  void sum_up_from_each_node() {
    for (auto i = nodes_.size(); i-- > 0;) {
      auto& own = nodes_[i];
      own.room_from_here = own.room;
      own.most_from_here = own.most;
      if (i + 1 == nodes_.size())
        continue;
      give(own.room_from_here, nodes_[i + 1].room_from_here);
      for (std::size_t role = 0; role < roles_.size(); ++role)
        own.most_from_here[role] += nodes_[i + 1].most_from_here[role];
    }
  }

  load demand_of(const mix& members) const {
    load sum(roles_.front().request.size());
    for (std::size_t role = 0; role < roles_.size(); ++role)
      give(sum, roles_[role].request, members[role]);
    return sum;
  }

  /// Whether the nodes from this one on take what is `left`. If so, each has its `chosen`.
  bool fill(std::size_t position, const mix& left) {
    if (std::ranges::all_of(left, [](auto count) { return count == 0; }))
      return true;
    if (position == nodes_.size() || --steps_ < 0)
      return false;
    auto& node = nodes_[position];
    const auto demand = demand_of(left);
    if (!std::ranges::equal(left, node.most_from_here, std::less_equal{}) ||
        times_in(demand, node.room_from_here) == 0)
      return false;
    // What has failed fails with more of the last role too.
    const auto key = std::accumulate(left.begin(), left.end() - 1, std::uint64_t{position + 1}, model::mix);
    if (const auto failed = failures_.find(key); failed != failures_.end() && failed->second <= left.back())
      return false;

    std::vector<std::pair<double, mix>> mixes;
    mix own(roles_.size());
    list_mixes(node, left, 0, node.room, own, mixes);
    for (auto& [worth, each] : mixes)
      worth = worth_of(each, demand, node);
    std::ranges::stable_sort(mixes, std::greater{}, &std::pair<double, mix>::first);
    for (const auto& [worth, each] : mixes) {
      mix rest(left.size());
      std::ranges::transform(left, each, rest.begin(), std::minus{});
      if (fill(position + 1, rest)) {
        node.chosen = each;
        return true;
      }
    }
    failures_[key] = left.back();
    return false;
  }

  /// How much of the node it uses, with the more weight on a resource the scarcer that is.
  double worth_of(const mix& members, const load& demand, const node_room& node) const {
    const auto used = demand_of(members);
    double sum = 0;
    for (std::size_t i = 0; i < used.size(); ++i) {
      if (const auto supply = static_cast<double>(node.room_from_here[i]); supply > 0) {
        const auto scarcity = static_cast<double>(demand[i]) / supply;
        sum += scarcity * scarcity * scarcity * static_cast<double>(used[i]) / supply;
      }
    }
    return sum;
  }

  void list_mixes(const node_room& node, const mix& left, std::size_t role, const load& room, mix& own,
                  std::vector<std::pair<double, mix>>& into) {
    const auto limit = [&](std::size_t of) { return std::min(left[of], node.most[of]); };
    if (role == roles_.size()) {
      for (std::size_t other = 0; other < roles_.size(); ++other)
        if (own[other] < limit(other) && times_in(roles_[other].request, room) > 0)
          return;
      into.emplace_back(0, own);
      return;
    }
    const auto most = std::min(limit(role), times_in(roles_[role].request, room));
    for (own[role] = most; own[role] >= (role + 1 == roles_.size() ? most : 0) && --steps_ >= 0;
         --own[role]) {
      auto rest = room;
      take(rest, roles_[role].request, own[role]);
      list_mixes(node, left, role + 1, rest, own, into);
    }
  }

  std::span<const gang_room::role> roles_;
  std::int64_t& steps_;
  std::vector<node_room> nodes_;
  /// By the node and what was left of all roles but the last: the fewest of that one with which it has
  /// failed.
  std::unordered_map<std::uint64_t, std::int64_t> failures_;
};

} // namespace

packing pack_members(const gang_room& room, std::span<const plugins::node_info* const> nodes,
                     const std::function<load(const plugins::node_info&)>& room_on, std::int64_t& steps) {
  const auto roles = room.roles();
  if (roles.empty() || roles.size() > most_roles || steps <= 0)
    return {};
  packing_search search{roles, steps};
  std::vector<std::size_t> nodes_for(roles.size()); // So that a role with few nodes still gets those.
  for (const auto* row : nodes) {
    auto own = room_on(*row);
    mix most;
    bool is_wanted = false;
    for (std::size_t role = 0; role < roles.size(); ++role)
      if (most.emplace_back(room.most_of(roles[role], *row, own)) > 0)
        is_wanted |= ++nodes_for[role] <= most_nodes / roles.size();
    if (is_wanted)
      search.add_node(row, std::move(own), std::move(most));
  }
  return search.run();
}

} // namespace usher::scheduling
