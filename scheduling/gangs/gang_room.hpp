#pragma once

#include "usher/plugins/node_resources/fit.hpp"
#include "usher/scheduling/gangs/gang_trial.hpp"

#include <boost/container/small_vector.hpp>

namespace usher::scheduling {

/// Amounts of the resources that one gang asks for, in the order of its `gang_room`.
using load = boost::container::small_vector<std::int64_t, 6>;

/// A gang and the nodes as plain numbers, for the searches that try many ways. It goes by requests, by counts
/// of devices, and by the filters that read only a pod and a Node. So only a trial shows that a way works.
class gang_room {
public:
  /// Members that it cannot tell apart.
  struct role {
    std::vector<model::pod_ptr> members;
    load request;
    std::int64_t most_on_a_node = model::boundless; ///< It is 1 if they have host ports, or repel each other.
  };

  /// `members` may be none, and the gang then has some on nodes.
  gang_room(const gang_setting& setting, std::span<const model::pod_ptr> members,
            const plugins::node_table& cluster);

  /// The one that asks for the most in all is first.
  std::span<const role> roles() const { return roles_; }
  /// The domain's nodes, or all if it stands for all.
  std::vector<const plugins::node_info*> nodes_of(const plugins::domain& where) const;

  load load_of(const model::pod& pod) const;
  load load_of(const model::resource_list& amounts) const;
  /// It leaves the devices out.
  model::resource_list as_request(const load& amounts) const;

  /// It is `boundless` for what no filter counts on that node.
  load offer_of(const plugins::node_info& node) const;
  /// Without what is promised to the nominees and placeholders that the gang makes way for, and with the
  /// requests of pods that are `leaving`.
  load free_on(const plugins::node_info& node, const model::resource_list& leaving = {}) const;
  /// What is free once every pod has ended that ever does.
  load drained(const plugins::node_info& node) const;

  /// By the filters that read only a pod and a Node.
  bool admits(const model::pod& member, const plugins::node_info& node) const;
  /// How many members of the role the node takes, if it has so much room.
  std::int64_t most_of(const role& alike, const plugins::node_info& node, const load& room) const;

private:
  void add_resources(const model::resource_list& request);
  void add_member(const model::pod_ptr& member);
  bool competes_for_devices(const model::pod& waiting, const model::node& node) const;

  const gang_setting* setting_;
  const plugins::node_table* cluster_;
  model::pod_ptr example_; ///< A member, with the gang's rank for a priority.
  std::vector<std::string> resources_;
  bool counts_devices_ = false; ///< They come after the resources.
  std::vector<role> roles_;
  std::vector<const plugins::filter_plugin*> node_rules_;
  const plugins::node_resources_fit* fit_ = nullptr;
  std::vector<bool> is_optional_; ///< By resource: a node that offers none of it may do all the same.
  std::vector<bool> is_ignored_;
};

/// Whether it stays until somebody removes it: it is of a Deployment, a StatefulSet, a DaemonSet or the node
/// itself, and is of no pod group.
bool is_permanent(const model::pod& pod, const std::string& node);

/// These leave `boundless` as it is. The second goes no lower than zero.
void give(load& room, const load& amounts, std::int64_t times = 1);
void take(load& room, const load& amounts, std::int64_t times = 1);
bool is_zero(const load& amounts);
/// How often the request fits.
std::int64_t times_in(const load& request, const load& room);

} // namespace usher::scheduling
