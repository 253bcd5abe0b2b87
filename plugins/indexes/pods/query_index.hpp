#pragma once

#include "usher/plugins/framework/change_keys.hpp"
#include "usher/plugins/indexes/pods/pod_matcher.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <set>
#include <span>
#include <unordered_map>

/// Brings pods and queries together without trying each against each.
///
/// A pod has a few *keys*: one for its namespace, one for each label, and one that all pods have. A *cover*
/// of a query is a set of keys of which every selected pod has one, such as those of `app=web` and `app=db`
/// for `app in (web, db)`. Keys are hashes and a cover is only part of its query, so what an index finds is a
/// candidate that has yet to be checked.
namespace usher::plugins {

/// The likeliest to be narrow come first.
std::vector<key_list> covers_of(const pod_query& query);

/// Adds an interest in these changes to any pod of the group.
void add_interest(event_set events, const pod_matcher& group, interest_list& into);

/// Items, filed under keys. It does not own them.
template <class Item>
class postings {
public:
  using item_list = boost::container::small_vector<Item*, 8>;

  void add(const key_list& keys, Item* item) {
    for (const auto key : keys)
      items_[key].insert(item);
  }

  void remove(const key_list& keys, Item* item) {
    for (const auto key : keys)
      if (const auto found = items_.find(key);
          found != items_.end() && found->second.erase(item) > 0 && found->second.empty())
        items_.erase(found);
  }

  /// Each item once, in no particular order.
  item_list under(const key_list& keys) const {
    item_list result;
    for (const auto key : keys)
      if (const auto found = items_.find(key); found != items_.end())
        result.insert(result.end(), found->second.begin(), found->second.end());
    if (result.size() > 1) {
      std::sort(result.begin(), result.end());
      result.erase(std::unique(result.begin(), result.end()), result.end());
    }
    return result;
  }

  /// The cover under which the fewest items are filed.
  key_list emptiest_cover(const pod_query& query) const {
    return std::ranges::min(covers_of(query), {}, [&](const key_list& keys) {
      std::size_t load = 0;
      for (const auto key : keys)
        if (const auto found = items_.find(key); found != items_.end())
          load += found->second.size();
      return load;
    });
  }

private:
  boost::unordered_flat_map<std::size_t, std::set<Item*>> items_;
};

/// Finds the items whose queries may select a pod. Each item is filed under its emptiest cover, so that a
/// label which many queries share, such as `tier=web`, does not make them all candidates.
template <class Item>
class query_index {
public:
  void add(Item* item, const pod_query& query) {
    filed_.add(covers_[item] = filed_.emptiest_cover(query), item);
  }

  /// Does nothing if the item is not there.
  void remove(Item* item) {
    if (const auto entry = covers_.extract(item))
      filed_.remove(entry.mapped(), item);
  }

  auto candidates_for(const model::pod& pod) const {
    return covers_.empty() ? typename postings<Item>::item_list{} : filed_.under(keys_of(pod));
  }

private:
  postings<Item> filed_;
  std::unordered_map<Item*, key_list> covers_;
};

} // namespace usher::plugins
