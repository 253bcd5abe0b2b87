#include "usher/plugins/dynamic_resources.hpp"

#include "usher/plugins/stand_ins.hpp"

namespace usher::plugins {
namespace {

bool has_claims(const model::pod& pod) {
  return pod.spec.needs.resource_claims;
}

} // namespace

dynamic_resources::dynamic_resources(const model::field& args, const features& /*enabled*/) {
  args.allow_only({"filterTimeout", "bindingTimeout"});
  for (const auto& [key, limit] : args.members())
    if (limit.time_span() < model::duration::zero())
      limit.fail("is negative; use 0s or more");
}

pre_filter_result dynamic_resources::pre_filter(const model::pod& pod, const node_table& /*cluster*/) const {
  return {has_claims(pod) ? verdict{} : verdict::skip(), state::of(has_claims(pod))};
}

verdict dynamic_resources::filter(const subject& who, const node_info& /*node*/) const {
  return has_claims(who.pod) ? cannot_check("resource claims", name) : verdict{};
}

std::optional<signature> dynamic_resources::filter_signature(const model::pod& pod,
                                                             const state& /*note*/) const {
  return signature::of(has_claims(pod));
}

post_filter_result dynamic_resources::post_filter(const subject& who,
                                                  std::span<const state> /*findings*/) const {
  // If an earlier PreFilter has refused the pod, kube-scheduler 1.34 misses this plugin's state. It reports
  // that error in the message, and does not go on to preemption.
  if (who.note.empty())
    return {verdict::error("not found")};
  return {
    verdict::unschedulable(has_claims(who.pod) ? "still not schedulable" : "no new claims to deallocate")};
}

std::vector<extension_point> dynamic_resources::idle_points() const {
  using enum extension_point;
  return {pre_enqueue, score, reserve, pre_bind};
}

} // namespace usher::plugins
