#pragma once

#include "usher/plugins/framework/attempt.hpp"

/// Running an attempt's filters on one node, as it is or as it might be.
namespace usher::plugins {

struct profile;

/// The first filter that rejects a node, and its verdict.
struct filter_outcome {
  plugins::verdict verdict;
  plugin_id plugin = 0;
  bool operator==(const filter_outcome&) const = default;
};

/// The reason for a node that would pass but for its placeholders.
inline constexpr std::string_view room_is_reserved = "node(s) had their free room reserved for a pod group";
/// The same if none of them is a gang's.
inline constexpr std::string_view room_is_for_move = "node(s) had their free room reserved for rebalancing";

/// If the node has nominees or placeholders that the pod has to make way for, it must pass with them there,
/// and then without.
filter_outcome filter_node(const profile& profile, const attempt& attempt, const node_table& nodes,
                           const node_info& node);

struct full_rejection {
  plugins::verdict verdict;
  plugin_set plugins = 0;
};

/// The same for a profile that `runs_all_filters`, with the reasons of every filter that rejects the node.
full_rejection filter_fully(const profile& profile, const attempt& attempt, const node_table& nodes,
                            const node_info& node);

/// The first of those two passes. A node with no such nominee passes it.
filter_outcome filter_with_nominees(const profile& profile, const attempt& attempt, const node_table& nodes,
                                    const node_info& node);

/// All that the filters together read of the pod, if each one has a signature. Pods with the same one get
/// the same outcome on any node but those that they are nominated to.
std::optional<signature> joint_filter_signature(const attempt& attempt);

/// A copy of one node with some of its pods gone.
class trial {
public:
  /// `leaving` point into `node.pods`.
  trial(const profile& profile, const attempt& attempt, const node_table& nodes, const node_info& node,
        std::span<const placed_pod* const> leaving, std::vector<pod_on_node> leaving_elsewhere = {});

  /// As `filter_node`.
  filter_outcome filter() const;

  /// Lets one of the leaving pods stay if the node still passes with it. It must have passed `filter`.
  bool try_to_keep(const placed_pod& placed);
  /// The same for pods that stay or leave together: these, and all members of their group elsewhere.
  bool try_to_keep_group(std::span<const placed_pod* const> members);

private:
  bool still_passes() const;
  void put_back(const placed_pod& placed);
  /// Undoes that, but for `used`.
  void take_off_last();

  const profile& profile_;
  const attempt& attempt_;
  const node_table& nodes_;
  node_info node_;
  std::vector<const model::pod*> removed_; ///< Those that are likely to be put back first come last.
  mutable removal_sums sums_;
  std::vector<pod_on_node> removed_elsewhere_;
};

} // namespace usher::plugins
