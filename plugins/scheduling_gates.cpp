#include "usher/plugins/scheduling_gates.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/framework/obstacle.hpp"

#include <fmt/core.h>

namespace usher::plugins {

obstacles scheduling_gates::describe_refusal(const subject& who, const verdict& /*answer*/) const {
  obstacles found;
  std::vector<std::string> own;
  for (const auto& gate : who.pod.spec.gates) {
    if (is_gate_of_controller(gate))
      found.push_back(
        {"gate " + gate, fmt::format("waits for the controller of {} to lift the scheduling gate {}",
                                     gate.substr(0, gate.find('/')), gate)});
    else
      own.push_back(gate);
  }
  if (own.empty())
    return found;
  const auto which = (own.size() > 1 ? "gates " : "gate ") + model::listed(own, own.size());
  found.push_back({"gates",
                   "waits at the scheduling " + which,
                   {edit::to_pod("remove the scheduling " + which, 1, [](model::pod& pod) {
                     pod.spec.gates.edit(
                       [](auto& all) { std::erase_if(all, std::not_fn(is_gate_of_controller)); });
                   })}});
  return found;
}

} // namespace usher::plugins
