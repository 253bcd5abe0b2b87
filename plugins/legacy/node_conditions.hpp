#pragma once

#include "usher/model/extras.hpp"
#include "usher/plugins/framework/node_points.hpp"

/// Filters that go by a node's conditions, where kube-scheduler now goes by the taints that follow them. No
/// toleration helps.
namespace usher::plugins {

class condition_filter : public filter_plugin {
public:
  std::optional<signature> filter_signature(const model::pod& pod, const state& /*note*/) const override {
    return signature::of(pod.details->is_best_effort);
  }
  event_set retry_on() const override { return event::node_added | event::node_updated; }
  bool may_help(const rejection& earlier, const change& what) const override {
    return node_came_to_pass(earlier.pod, what);
  }

protected:
  static verdict reject_if(bool is_bad, const char* reason) {
    return is_bad ? verdict::unresolvable(reason) : verdict{};
  }
};

class check_node_condition final : public condition_filter {
public:
  static constexpr std::string_view name = "CheckNodeCondition";

  verdict filter(const subject& /*who*/, const node_info& node) const override {
    verdict answer;
    for (const auto& [is_bad, reason] :
         {std::pair{node.node->conditions.not_ready, "node(s) were not ready"},
          {node.node->conditions.network_unavailable, "node(s) had unavailable network"},
          {node.node->unschedulable, "node(s) were unschedulable"}})
      if (is_bad)
        answer.reasons.emplace_back(reason);
    answer.code = answer.reasons.empty() ? code::success : code::unresolvable;
    return answer;
  }
};

/// Only for BestEffort pods.
class check_memory_pressure final : public condition_filter {
public:
  static constexpr std::string_view name = "CheckNodeMemoryPressure";
  static model::extras reads() { return {.pod_details = true}; }

  verdict filter(const subject& who, const node_info& node) const override {
    return reject_if(node.node->conditions.memory_pressure && who.pod.details->is_best_effort,
                     "node(s) had memory pressure");
  }
};

class check_pid_pressure final : public condition_filter {
public:
  static constexpr std::string_view name = "CheckNodePIDPressure";

  verdict filter(const subject& /*who*/, const node_info& node) const override {
    return reject_if(node.node->conditions.pid_pressure, "node(s) had pid pressure");
  }
};

class check_disk_pressure final : public condition_filter {
public:
  static constexpr std::string_view name = "CheckNodeDiskPressure";

  verdict filter(const subject& /*who*/, const node_info& node) const override {
    return reject_if(node.node->conditions.disk_pressure, "node(s) had disk pressure");
  }
};

} // namespace usher::plugins
