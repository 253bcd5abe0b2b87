#pragma once

#include "usher/model/manifests.hpp"

#include <unordered_map>

namespace usher::explain {

/// What is requested of a node, or of several together.
struct use {
  std::string name;
  std::string zone;
  std::size_t nodes = 1;
  std::size_t cordoned = 0; ///< How many of those.
  model::resource_list offered;
  model::resource_list requested;

  /// From 0 to 1, unless it is overcommitted.
  double share_of(std::string_view resource) const;
  /// That of the resource that is fullest.
  double fullness() const;
};

class usage {
public:
  usage() = default;
  explicit usage(const model::manifests& cluster);

  void add(const model::node& node);
  /// These two pass over a node that is not known.
  void charge(const std::string& node, const model::pod& pod);
  void release(const std::string& node, const model::pod& pod);

  const std::vector<use>& nodes() const { return nodes_; }
  /// Null if there is none.
  const use* find(const std::string& node) const;
  /// By name. They and the total count only what is on or offered by nodes that are not cordoned.
  std::vector<use> zones() const;
  use total() const;
  /// How many nodes have a pod.
  std::size_t nodes_in_use() const;

private:
  std::vector<use> nodes_;
  std::unordered_map<std::string, std::size_t> by_name_;
};

/// `42%`
std::string percent(double share);

} // namespace usher::explain
