#include "usher/plugins/scheduling_gates.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/framework/obstacle.hpp"

namespace usher::plugins {

obstacles scheduling_gates::describe_refusal(const subject& who, const verdict& /*answer*/) const {
  const auto& gates = who.pod.spec.gates;
  const auto which = (gates.size() > 1 ? "gates " : "gate ") + model::listed(gates, 5);
  return {obstacle{
    "gates",
    "waits at the scheduling " + which,
    {edit::to_pod("remove the scheduling " + which, 1, [](model::pod& pod) { pod.spec.gates.clear(); })}}};
}

} // namespace usher::plugins
