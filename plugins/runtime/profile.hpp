#pragma once

#include "usher/plugins/framework/binding_points.hpp"
#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/group_points.hpp"
#include "usher/plugins/framework/queue_points.hpp"

#include <bitset>

namespace usher::plugins {

class queue_policy; // Both are in policies.hpp.
class preemption_policy;

template <class Interface>
struct enabled {
  const Interface* plugin = nullptr;
  plugin_id id = 0;
  std::int32_t weight = 1; ///< Only Score and PlacementScore read it.

  const Interface* operator->() const { return plugin; }
};

/// The plugins of one scheduler name, at each extension point in the order in which they run.
struct profile {
  struct instance {
    std::string name;
    std::shared_ptr<const plugins::plugin> plugin;
    const plugins::plugin* guarded = nullptr; ///< If `plugin` is a guard: the one inside it.

    std::bitset<extension_point_count> points; ///< Where it is enabled, even if it is idle there.
    bool is_hidden = false;                    ///< No configuration names it, and so no message does.
    model::kind_list kinds;                    ///< Those that it has declared.

    /// False for the custom kinds of other plugins, and for those that it has declared to wake nobody.
    bool is_woken_by(model::resource kind) const;
    bool is_enabled_at(extension_point point) const { return points[static_cast<std::size_t>(point)]; }
    /// Null unless the plugin extends that point.
    template <class Interface>
    const Interface* as() const {
      const bool lacks_it = guarded != nullptr && dynamic_cast<const Interface*>(guarded) == nullptr;
      return lacks_it ? nullptr : dynamic_cast<const Interface*>(plugin.get());
    }
  };

  std::string scheduler_name;
  std::vector<instance> instances; ///< By plugin_id.

  std::vector<enabled<pre_enqueue_plugin>> pre_enqueue;
  std::vector<enabled<queue_sort_plugin>> queue_sort;
  std::vector<enabled<pre_filter_plugin>> pre_filter;
  std::vector<enabled<filter_plugin>> filter;
  std::vector<enabled<post_filter_plugin>> post_filter;
  std::vector<enabled<pre_score_plugin>> pre_score;
  std::vector<enabled<score_plugin>> score;
  std::vector<enabled<reserve_plugin>> reserve;
  std::vector<enabled<permit_plugin>> permit;
  std::vector<enabled<pre_bind_plugin>> pre_bind;
  std::vector<enabled<bind_plugin>> bind;
  std::vector<enabled<post_bind_plugin>> post_bind;
  std::vector<enabled<placement_generate_plugin>> placement_generate;
  std::vector<enabled<placement_score_plugin>> placement_score;

  /// Of the first plugin that is such a one, and is enabled at PreFilter. They may be null.
  enabled<queue_policy> queueing;
  const preemption_policy* evicting = nullptr;
  enabled<device_ranker> ranking_devices; ///< The first such one at Score. It may be null.
  plugin_set needing_rare_spec = 0;       ///< Among those at PreFilter.

  bool runs_all_filters = false; ///< Whether a node that does not fit gives the reasons of every filter.
  bool nominates_before_binding = false; ///< See `binding::needs_nomination`.

  const std::string& name_of(plugin_id id) const { return instances[id].name; }

  /// Whether `enable` would accept the plugin at that point.
  bool extends(plugin_id id, extension_point point) const;
  /// Whether the plugin has work to do at some point.
  bool runs(plugin_id id) const;
  /// The plugins of one point, in order.
  std::vector<enabled<plugin>> at(extension_point point) const;
  /// Appends the plugin to the point, unless it is idle there or is there already.
  void enable(plugin_id id, extension_point point, std::int32_t weight);
};

/// Every profile of a scheduler. They share one queue, so they have the same QueueSort.
struct profile_set {
  std::vector<profile> all;
  std::string serialized; ///< Bytes from which another process builds the same. See config/profiles.hpp.
  model::decode_options decoding; ///< How objects have to be read for these profiles.

  /// Null for the pod of another scheduler.
  const profile* of(const model::pod& pod) const;
  /// Calls `plugin::prepare_table` of each plugin that runs, and undoes what earlier profiles did there.
  void prepare_table(node_table& cluster) const;
};

using profiles_ptr = std::shared_ptr<const profile_set>;

} // namespace usher::plugins
