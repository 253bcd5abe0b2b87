#pragma once

#include "usher/plugins/gangs/gang_plugin.hpp"
#include "usher/plugins/runtime/failure.hpp"

/// Whether a member of a pod group is decided alone, with its gang, or not yet.
namespace usher::scheduling {

/// A pod's group, as its profile sees it.
struct membership {
  model::object_key key;
  model::object_ptr group; ///< Null if it does not exist.
  plugins::enabled<plugins::gang_plugin> plugin;

  /// A failure that is the group's, and not that of some filter.
  plugins::failure refusal(std::string message) const;
  /// What the queue needs in order to wake the pod after that.
  plugins::plugin_states notes(plugins::gang_plugin::note what) const;
};

/// Nothing if the pod names no group, or the profile or the cluster does without that API.
std::optional<membership> membership_of(const plugins::profile& profile, const model::pod& pod,
                                        const plugins::node_table& cluster);

/// The members that are bound or have room held, and are not terminating.
std::vector<plugins::gang::placed_member> members_on_nodes(const model::object_key& group,
                                                           const plugins::node_table& cluster);
std::size_t count_members_on_nodes(const model::object_key& group, const plugins::node_table& cluster);
/// Those, and the members that have succeeded. A pod that the two watches show as both counts once.
std::size_t count_towards_minimum(const model::object_key& group, const plugins::node_table& cluster);

/// The pending pods that name a group, of any scheduler, in the order of their arrival.
struct pending_members {
  std::size_t count = 0;                             ///< No more than so many of them are ready.
  std::function<std::vector<model::pod_ptr>()> list; ///< Called only if there may be enough.
};

/// Its gang has reached its minimum.
struct go_alone {
  plugins::confinement within;
};

/// The pod stays pending with no attempt.
struct stand_by {
  plugins::failure why;
  plugins::gang_plugin::note note;
};

struct go_together {
  plugins::gang who; ///< With the members that are ready, and have the pod's scheduler.
  std::vector<plugins::domain> domains;
};

using course = std::variant<go_alone, stand_by, go_together>;

/// With no pending member.
plugins::gang gang_of(model::object_ptr group, const plugins::node_table& cluster);
/// What PlacementGenerate offers. There is at least one, or else the gang has to stand by.
std::variant<std::vector<plugins::domain>, stand_by> domains_for(const plugins::profile& profile,
                                                                 const plugins::gang& who,
                                                                 const membership& in,
                                                                 const plugins::node_table& cluster);
/// For a gang that has members on nodes.
const plugins::domain& domain_with_members(std::span<const plugins::domain> domains,
                                           const plugins::gang& who);

/// Whether the pod is of this profile, and passes its PreEnqueue.
bool is_ready(const plugins::profile& profile, const model::pod& pod, const plugins::node_table& cluster);

/// For a member that `is_ready`.
course classify_member(const plugins::profile& profile, const model::pod& member, const membership& in,
                       const pending_members& pending, const plugins::node_table& cluster);

} // namespace usher::scheduling
