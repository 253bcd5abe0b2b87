#pragma once

#include "usher/plugins/framework/audience.hpp"
#include "usher/plugins/framework/node_points.hpp"

/// What a plugin tells `explain` of a rejection: the numbers, and edits that may help. The verdict alone
/// decides whether a pod fits. A plugin is asked only about what it has rejected, never about an error, and
/// an edit is shown only once all plugins have accepted the pod with it.
namespace usher::plugins {

/// A copy of the cluster, on which `explain` tries edits. It takes them back afterwards.
class editable_cluster {
public:
  virtual ~editable_cluster() = default;

  /// The cluster with the edits so far. Any further change ends the life of what was found in it.
  virtual const node_table& nodes() = 0;
  /// Adds the node or object, or replaces the one of that name.
  virtual void put(model::node_ptr node) = 0;
  virtual void put(model::object_ptr object) = 0;
  /// Adds a pod to a node, whether or not it fits.
  virtual void place(model::pod_ptr pod, const std::string& node) = 0;
  /// Takes a pod or a nominee off a node. Does nothing if it is not there.
  virtual void remove(const model::pod_uid& pod, const std::string& node) = 0;
};

/// Pods, each with the name of its node.
using pod_places = std::vector<std::pair<model::pod_ptr, std::string>>;

/// One thing that somebody could do to remove an obstacle.
struct edit {
  /// An order, such as `uncordon n1`. Edits that start with the same word count as alike, and of two
  /// remedies that are alike only the cheaper is shown.
  std::string text;
  double cost = 1; ///< 1 is a small change to the pod, and 2 is one to the cluster.
  /// Changes copies of the pending pod and of the cluster. It runs after the describer is gone, so it has to
  /// own what it captures. Null if the edit cannot be made.
  std::function<void(model::pod&, editable_cluster&)> make;
  bool is_to_pod = false;
  bool moves_pods = false;
  pod_places moved; ///< Set by `moving`. `explain` words such an edit itself, and says where each pod goes.

  static edit to_pod(std::string text, double cost, std::function<void(model::pod&)> alter);
  /// It costs 2, and changes nothing if there is no such node.
  static edit to_node(std::string text, const std::string& node, std::function<void(model::node&)> alter);
  /// Takes other pods off their nodes. It cannot be made if one is a static pod or a DaemonSet's.
  static edit moving(pod_places pods);
};

/// How much more of a resource a node would need.
struct shortfall {
  std::string resource;
  std::int64_t amount = 0;
};

/// One thing that keeps a pod off a node, or off all nodes.
struct obstacle {
  /// The same for every node that fails in this way, as nodes are grouped by it. If several plugins give the
  /// same kind, only the first is shown. By default it is the verdict's reasons.
  std::string kind;
  std::string detail;     ///< Such as `needs 2 CPU, 1.4 free`. By default it is the verdict's reasons.
  std::vector<edit> ways; ///< Each may remove the obstacle.
  double gap = 1;         ///< Lower is closer to passing. A group of nodes is shown by its closest.
  std::string reason;     ///< The one among the verdict's reasons that this is about. By default all of them.
  std::string plugin;     ///< `explain` fills this in.
  /// If set, it gives the `detail`. It is for one that names other pods, which not every reader may see.
  /// It is called at once, while the describer lives.
  std::function<std::string(const audience&)> detail_for;
  /// If set, `explain` adds the ways to request less and to move other pods.
  std::optional<plugins::shortfall> shortfall;
};

} // namespace usher::plugins
