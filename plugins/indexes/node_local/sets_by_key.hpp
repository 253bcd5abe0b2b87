#pragma once

/// For a map of sets that keeps no empty one.
namespace usher::plugins {

template <class Map, class Key>
const typename Map::mapped_type& set_at(const Map& sets, const Key& key) {
  static const typename Map::mapped_type none;
  const auto found = sets.find(key);
  return found == sets.end() ? none : found->second;
}

/// Adds or removes the member.
template <class Map, class Key, class Member>
void set_membership(Map& sets, const Key& key, const Member& member, bool is_in) {
  if (is_in) {
    sets[key].insert(member);
  } else if (const auto found = sets.find(key); found != sets.end()) {
    found->second.erase(member);
    if (found->second.empty())
      sets.erase(found);
  }
}

} // namespace usher::plugins
