#pragma once

#include "usher/plugins/framework/obstacle.hpp"

namespace usher::explain {

/// Passes edits on to a cluster, and notes what they do. So a remedy is judged by that, whichever plugin has
/// proposed it and whatever its text says.
class edit_record final : public plugins::editable_cluster {
public:
  explicit edit_record(plugins::editable_cluster& cluster) : cluster_(cluster) {}

  const plugins::node_table& nodes() override { return cluster_.nodes(); }
  void put(model::node_ptr node) override;
  void put(model::object_ptr object) override;
  void place(model::pod_ptr pod, const std::string& node) override;
  void remove(const model::pod_uid& pod, const std::string& node) override;

  std::vector<model::node_ptr> changed_nodes;    ///< As they were.
  std::vector<model::object_key> rebound_claims; ///< Those that had a volume.
  plugins::pod_places placed;
  plugins::pod_places removed;

private:
  plugins::editable_cluster& cluster_;
};

} // namespace usher::explain
