#pragma once

#include "usher/plugins/framework/group_points.hpp"

/// Which of a gang's pending members make up its minimum, where its roles have minimums of their own.
namespace usher::scheduling {

/// What the gang still lacks, as its pending members are counted one by one.
class minimum_count {
public:
  explicit minimum_count(const plugins::gang& who);

  bool is_met() const { return missing() == 0; }
  std::size_t missing() const { return for_roles_ + for_any_; }
  /// Whether counting this member would bring the gang closer.
  bool needs(const model::pod& member) const;
  /// Returns whether it has.
  bool add(const model::pod& member);

private:
  std::vector<model::role_count> roles_;
  std::size_t for_roles_ = 0;
  std::size_t for_any_ = 0;
};

/// Moves as many members of each role to the front as that role needs. Returns a role that has too few, if
/// any.
std::string put_needed_roles_first(std::vector<model::pod_ptr>& members, const plugins::gang& who);

/// Devices count before all else, as fewer nodes have them.
std::tuple<std::size_t, std::int64_t, std::int64_t, std::int64_t> size_of(const model::pod_ptr& member);

/// The smallest pending members that make up the minimum.
std::vector<model::pod_ptr> smallest_minimum_of(const plugins::gang& who);

} // namespace usher::scheduling
