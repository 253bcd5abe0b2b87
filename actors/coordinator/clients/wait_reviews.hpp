#pragma once

#include "usher/plugins/runtime/binding.hpp"

#include <set>
#include <unordered_set>

namespace usher::actors {

/// The pods that wait at PreBind. Each one's plugin reviews it when its wait begins, and again when its node
/// or an object that it waits on has changed.
class wait_reviews {
public:
  void begin(std::shared_ptr<const plugins::binding> binding, plugins::plugin_id plugin);
  /// These three ignore what concerns no wait.
  void end(const model::pod_uid& pod);
  void node_changed_under(const model::pod_uid& pod);
  void object_changed(const model::object_key& key);

  /// Runs the reviews that are due, and returns the signals for the waits that they have ended.
  std::vector<plugins::wait_signal> run(const plugins::node_table& cluster);

private:
  struct wait {
    std::shared_ptr<const plugins::binding> binding;
    plugins::plugin_id plugin = 0;
    std::vector<model::object_key> objects;
  };

  void follow(const model::pod_uid& pod, wait& of, std::vector<model::object_key> objects);

  std::unordered_map<model::pod_uid, wait> waits_;
  std::unordered_map<model::object_key, std::unordered_set<model::pod_uid>> by_object_;
  std::set<model::pod_uid> due_;
};

} // namespace usher::actors
