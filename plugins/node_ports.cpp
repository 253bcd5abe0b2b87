#include "usher/plugins/node_ports.hpp"

namespace usher::plugins {
namespace {

bool clash(const model::pod_usage& wanted, const model::pod_usage& taken) {
  for (const auto& a : wanted.ports)
    for (const auto& b : taken.ports)
      if (a.port == b.port && a.protocol == b.protocol &&
          (a.address.empty() || b.address.empty() || a.address == b.address))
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

} // namespace usher::plugins
