#include "usher/plugins/node_ports.hpp"

#include "usher/plugins/rivals.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {
namespace {

bool ports_clash(const model::host_port& a, const model::host_port& b) {
  return a.port == b.port && a.protocol == b.protocol &&
         (a.address.empty() || b.address.empty() || a.address == b.address);
}

bool clash(const model::pod_usage& wanted, const model::pod_usage& taken) {
  for (const auto& a : wanted.ports)
    for (const auto& b : taken.ports)
      if (ports_clash(a, b))
        return true;
  return false;
}

} // namespace

pre_filter_result node_ports::pre_filter(const model::pod& pod, const node_table& /*cluster*/) const {
  return {pod.spec.uses.ports.empty() ? verdict::skip() : verdict{}};
}

verdict node_ports::filter(const subject& who, const node_info& node) const {
  return clash(who.pod.spec.uses, node.used)
           ? verdict::unschedulable("node(s) didn't have free ports for the requested pod ports")
           : verdict{};
}

std::optional<signature> node_ports::filter_signature(const model::pod& pod, const state& /*note*/) const {
  return signature::with_pods(pod.spec.uses.ports);
}

bool node_ports::may_help(const rejection& earlier, const change& what) const {
  const auto* removal = std::get_if<placement_change>(&what);
  return removal == nullptr || clash(earlier.pod.spec.uses, removal->before->spec.uses);
}

obstacles node_ports::describe_rejection(const subject& who, const node_info& node,
                                         const verdict& /*answer*/) const {
  obstacles found;
  for (const auto& port : who.pod.spec.uses.ports) {
    const auto clashes = [&](const model::host_port& other) { return ports_clash(port, other); };
    const auto holders = rivals_with(
      who.pod, node, [&](const auto& pod) { return std::ranges::any_of(pod.spec.uses.ports, clashes); });
    if (holders.empty())
      continue;
    const auto text =
      fmt::format("host port {}/{}", port.port,
                  std::array{"TCP", "UDP", "SCTP"}.at(static_cast<std::size_t>(port.protocol)));
    found.push_back(held_by(text, text + " is taken by ", holders,
                            {edit::to_pod("do without " + text, 1.75,
                                          [port](model::pod& pod) { std::erase(pod.spec.uses.ports, port); }),
                             edit::moving(holders)}));
  }
  return found;
}

} // namespace usher::plugins
