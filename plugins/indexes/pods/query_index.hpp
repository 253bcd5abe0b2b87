#pragma once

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

using label_keys = std::vector<std::size_t>;

label_keys keys_of(const model::pod& pod);
/// The likeliest to be narrow come first.
std::vector<label_keys> covers_of(const pod_query& query);

/// Items, filed under keys. It does not own them.
template <class Item>
class postings {
public:
  void add(const label_keys& keys, Item* item) {
    for (const auto key : keys)
      items_[key].insert(item);
  }

  void remove(const label_keys& keys, Item* item) {
    for (const auto key : keys)
      if (const auto found = items_.find(key);
          found != items_.end() && found->second.erase(item) > 0 && found->second.empty())
        items_.erase(found);
  }

  /// Each item once, in no particular order.
  std::vector<Item*> under(const label_keys& keys) const {
    std::vector<Item*> result;
    for (const auto key : keys)
      if (const auto found = items_.find(key); found != items_.end())
        result.insert(result.end(), found->second.begin(), found->second.end());
    std::ranges::sort(result);
    result.erase(std::unique(result.begin(), result.end()), result.end());
    return result;
  }

  /// The cover under which the fewest items are filed.
  label_keys emptiest_cover(const pod_query& query) const {
    return std::ranges::min(covers_of(query), {}, [&](const label_keys& keys) {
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

  std::vector<Item*> candidates_for(const model::pod& pod) const {
    return covers_.empty() ? std::vector<Item*>{} : filed_.under(keys_of(pod));
  }

private:
  postings<Item> filed_;
  std::unordered_map<Item*, label_keys> covers_;
};

} // namespace usher::plugins
