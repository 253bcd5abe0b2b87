#pragma once

#include "usher/plugins/framework/queue_points.hpp"

namespace usher::plugins {

/// A gate with a domain, such as `kueue.x-k8s.io/admission`, is for that controller to lift.
inline bool is_gate_of_controller(std::string_view gate) {
  return gate.find('/') != gate.npos;
}

/// Keeps a pod out of the queue until its last scheduling gate is removed.
class scheduling_gates final : public pre_enqueue_plugin {
public:
  static constexpr std::string_view name = "SchedulingGates";

  verdict pre_enqueue(const model::pod& pod, const object_table& /*objects*/) const override {
    std::string gates;
    for (const auto& gate : pod.spec.gates)
      gates += (gates.empty() ? "" : " ") + gate;
    return pod.spec.gates.empty() ? verdict{}
                                  : verdict::unresolvable("waiting for scheduling gates: [" + gates + "]");
  }

  obstacles describe_refusal(const subject& who, const verdict& answer) const override;

  event_set retry_on() const override { return 0; }
};

} // namespace usher::plugins
