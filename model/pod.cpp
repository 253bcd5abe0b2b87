#include "usher/model/pod.hpp"

#include <tuple>

namespace usher::model {
namespace {

#ifndef _GLIBCXX_DEBUG
static_assert(sizeof(pod) + 16 <= 768,
              "With its reference counts a pod fills an allocation of 768 bytes, and the "
              "next size is a sixth more. Put the new field in rare_spec, or move another there.");
#endif

/// It names every member, so a new one does not compile until it has been put on one side or the other.
auto fields_for_plugins(const pod& source) {
  [[maybe_unused]] const auto& [namespace_name, name, uid, resource_version, generation, labels, terminating,
                                preempted, finished, running, was_bound, started_at, other_controller,
                                node_name, nominated_node, failure, spec, limits, annotations, details,
                                whole] = source;
  return std::tie(terminating, labels, annotations, limits, spec);
}

auto fields_for_plugins(const pod_details& source) {
  [[maybe_unused]] const auto& [controller_uid, is_best_effort, started_at_unknown_time, extended_resources,
                                moves] = source;
  return std::tie(controller_uid, is_best_effort, started_at_unknown_time, extended_resources,
                  moves->owner_kind);
}

} // namespace

std::string pod::full_name() const {
  std::string text(namespace_name.size() + 1 + name.size(), '/');
  name.copy(&text[namespace_name.copy(text.data(), text.size()) + 1], name.size());
  return text;
}

bool differ_for_plugins(const pod& a, const pod& b) {
  // An extender needs the details only until the pod is bound, so losing them is no change.
  return fields_for_plugins(a) != fields_for_plugins(b) ||
         (a.details.held && b.details.held &&
          fields_for_plugins(*a.details.held) != fields_for_plugins(*b.details.held));
}

bool are_replicas(const pod& a, const pod& b) {
  return a.namespace_name == b.namespace_name && a.node_name == b.node_name && a.was_bound == b.was_bound &&
         a.nominated_node == b.nominated_node && a.details == b.details &&
         fields_for_plugins(a) == fields_for_plugins(b);
}

bool look_alike(const pod& a, const pod& b) {
  return a.started_at == b.started_at && a.preempted == b.preempted && !differ_for_plugins(a, b);
}

} // namespace usher::model
