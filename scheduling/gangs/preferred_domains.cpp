#include "usher/scheduling/gangs/preferred_domains.hpp"

#include <set>

namespace usher::scheduling {
namespace {

/// The nodes with one value of a key, among those of its parent.
struct branch {
  plugins::label_path path;
  std::int64_t takes = 0;
  bool has_members = false;
  std::vector<const plugins::node_info*> nodes; ///< Only at the last level.
  std::map<std::string, branch> below;
};

/// Adds the fewest branches below this one that take so many, which it does.
void add_fewest(const branch& from, std::int64_t wanted, std::size_t level, preferred_domain& into) {
  if (level > 0 && !from.has_members)
    ++into.spread[level - 1];
  if (from.below.empty()) {
    into.where.paths.push_back(from.path);
    into.where.nodes.insert(into.where.nodes.end(), from.nodes.begin(), from.nodes.end());
    return;
  }
  std::vector<const branch*> left;
  for (const auto& [value, each] : from.below)
    if (each.takes > 0)
      left.push_back(&each);
  std::ranges::stable_sort(left, std::greater{}, [](const branch* each) {
    return std::pair{each->has_members, each->takes};
  });
  for (auto next = left.begin(); wanted > 0; ++next) {
    const auto* chosen = *next;
    for (auto other = next;
         other != left.end() && (*other)->takes >= wanted && (*other)->has_members == (*next)->has_members;
         ++other)
      chosen = (*other)->takes < chosen->takes ? *other : chosen;
    add_fewest(*chosen, std::min(wanted, chosen->takes), level + 1, into);
    wanted -= chosen->takes;
  }
}

} // namespace

std::vector<std::string> preferred_keys_of(const plugins::gang& who, const plugins::domain& first) {
  const auto& terms = who.terms();
  if (!terms.preferred_keys.empty() || first.nodes.empty() || terms.topology_key == model::hostname_label)
    return terms.preferred_keys;
  for (const auto& [key, value] : first.nodes.front()->node->labels)
    if ((key == "rack" || key.ends_with("/rack")) && key != terms.topology_key &&
        std::ranges::count(terms.outer_keys, key) == 0)
      return {std::string{key}};
  return {};
}

std::vector<preferred_domain> preferred_parts_of(const plugins::domain& whole,
                                                 std::span<const std::string> keys, const gang_room& room,
                                                 const plugins::gang& who) {
  const auto& largest = room.roles().front();
  std::set<const plugins::node_info*> with_members;
  for (const auto& each : who.placed)
    with_members.insert(each.row);
  branch top{whole.paths.empty() ? plugins::label_path{} : whole.paths.front()};
  for (const auto* row : room.nodes_of(whole)) {
    if (std::ranges::any_of(keys,
                            [&](const auto& key) { return find_label(row->node->labels, key) == nullptr; }))
      continue;
    const auto takes = room.most_of(largest, *row, room.free_on(*row));
    auto* own = &top;
    top.takes += takes;
    for (const auto& key : keys) {
      const auto& value = *find_label(row->node->labels, key);
      const auto [entry, is_new] = own->below.try_emplace(value, branch{own->path});
      own = &entry->second;
      if (is_new)
        own->path.push_back({key, value});
      own->takes += takes;
      own->has_members |= with_members.contains(row);
    }
    own->nodes.push_back(row);
  }

  // Each outermost branch that takes them all is an offer of its own, as another rule may keep them out of
  // one.
  const auto wanted = std::ssize(largest.members);
  std::vector<preferred_domain> found;
  const auto offer = [&](const branch& from, std::size_t level) {
    add_fewest(from, wanted, level,
               found.emplace_back(preferred_domain{{whole.label}, std::vector<std::size_t>(keys.size())}));
  };
  for (const auto& [value, each] : top.below)
    if (each.takes >= wanted)
      offer(each, 1);
  if (found.empty() && top.takes >= wanted)
    offer(top, 0);
  return found;
}

} // namespace usher::scheduling
