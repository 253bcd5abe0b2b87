#pragma once

#include "usher/model/objects/declared_kind.hpp"
#include "usher/plugins/framework/change.hpp"
#include "usher/plugins/framework/change_keys.hpp"
#include "usher/plugins/framework/verdict.hpp"

namespace usher::plugins {

enum class extension_point : std::uint8_t {
  pre_enqueue,
  queue_sort,
  pre_filter,
  filter,
  post_filter,
  pre_score,
  score,
  reserve,
  permit,
  pre_bind,
  bind,
  post_bind,
  placement_generate,
  placement_score,
  pod_group_post_filter, ///< It has no interface. A native gang preempts if some plugin is enabled here.
};
inline constexpr std::size_t extension_point_count = 15;

/// What a plugin knew of a pod when it last turned it away.
struct rejection {
  const model::pod& pod;
  const state& note = no_state; ///< From its PreFilter.
  bool is_curable = true;       ///< False if all its verdicts were `unresolvable`.
};

class node_table;
struct subject;  // In node_points.hpp.
struct obstacle; // In obstacle.hpp, which only the sources that describe rejections include.
using obstacles = std::vector<obstacle>;

/// Makes waiting pods ready at once, as kube-scheduler's `Activate` does. It is for a cause that no watch
/// shows. A pod whose attempt is under way is tried again if that fails. Unknown pods and plugins are
/// ignored.
struct activation {
  std::vector<model::pod_uid> pods;
  std::string rejected_by; ///< If set, also every pod that the plugin of this name has rejected or gated.
};

/// Any thread may call it. It returns at once, and does nothing once its scheduler has ended.
using activator = std::function<void(activation)>;

/// A plugin derives from the interface of each point that it extends: see queue_points.hpp, node_points.hpp,
/// binding_points.hpp and group_points.hpp.
///
/// It is immutable once made, because different actors call it at the same time. What it learns about one pod
/// it returns as a `state`; what it tracks about the cluster it keeps in a `table_index`; what it wants
/// written it returns as `effects`. No method may block: slow work goes in a `task`.
class plugin {
public:
  virtual ~plugin() = default;

  /// EventsToRegister: the kinds of change that can make it accept a pod that it rejected. A change to the
  /// pod always counts, and so does one to the node that it is nominated to.
  virtual event_set retry_on() const { return event::any; }

  /// The QueueingHint, which narrows `retry_on`. A needless true costs one attempt; a wrong false strands the
  /// pod for minutes.
  virtual bool may_help(const rejection& /*earlier*/, const change& /*what*/) const { return true; }

  /// Adds interests that cover every change for which `may_help` is true. The queue then asks about no other,
  /// so a change costs nothing for the pods that it has nothing to do with.
  virtual void list_interests(const rejection& /*earlier*/, interest_list& into) const {
    into.push_back({retry_on()});
  }

  /// Whether its PreFilter, PreScore and signatures read only what replicas have in common, the Nodes and the
  /// other objects. What they find is then reused for the next replica, with the counts of placed pods in a
  /// note brought up to date by `recount`. Replicas may differ in their `job`, and a PodGroup's status may
  /// have changed in between.
  virtual bool is_reusable() const { return false; }
  /// Empty if the note has no such counts.
  virtual state recount(extension_point /*point*/, const state& /*note*/,
                        const node_table& /*cluster*/) const {
    return {};
  }

  /// Tells `explain` why the plugin's PreFilter or PreEnqueue has refused the pod. `who.nodes` is the whole
  /// cluster, and PreEnqueue has no note. If the result is empty, the verdict's reasons are shown.
  virtual obstacles describe_refusal(const subject& who, const verdict& answer) const;

  /// Called once by each scheduler that runs the plugin, before that tries a pod with it. A worker, `explain`
  /// and shadow mode have no queue, and do not call it.
  virtual void on_start(const activator& /*activate*/) const {}

  /// Builds and sets up the indexes that have to follow a table of the whole cluster before any attempt does.
  /// The table is told of its pending pods afterwards. It is not called for outside plugins.
  virtual void prepare_table(const node_table& /*cluster*/) const {}

  /// Points at which a profile may name it although it has nothing to do there, so that files written for
  /// kube-scheduler's plugin of the same name stay valid.
  virtual std::vector<extension_point> idle_points() const { return {}; }

  /// Further points at which it has to run, in a profile that enables it at this one.
  virtual std::vector<extension_point> points_implied_by(extension_point /*point*/) const { return {}; }
};

} // namespace usher::plugins
