#pragma once

#include "usher/model/node.hpp"
#include "usher/model/selector.hpp"

#include <boost/container/small_vector.hpp>

namespace usher::plugins {

/// Finds the items of a list that may be within a node's reach, such as the volumes of its rack, without
/// trying the selector of each. It travels to the shards with its list.
struct reach_index {
  using positions = boost::container::small_vector<std::uint32_t, 32>;

  struct filed_item {
    std::uint64_t value = 0; ///< A hash of it.
    std::uint32_t position = 0;
    auto operator<=>(const filed_item&) const = default;
  };
  struct label_key {
    std::string key;
    std::vector<filed_item> items; ///< By value, once sorted.
  };

  std::vector<label_key> keys;
  std::vector<std::uint32_t> unfiled; ///< Those that no label is needed for.

  /// An item may be added with several selectors, any of which will do.
  void add(std::uint32_t position, const model::node_selector& nodes);
  /// After the last `add`.
  void sort();

  /// In rising order. Their selectors have yet to be tried.
  positions near(const model::node& node) const;
};

} // namespace usher::plugins
