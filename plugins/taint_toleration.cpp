#include "usher/plugins/taint_toleration.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/framework/obstacle.hpp"
#include "usher/plugins/node_unschedulable.hpp"

#include <fmt/core.h>

namespace usher::plugins {

using model::taint_effect;

verdict taint_toleration::filter(const subject& who, const node_info& node) const {
  return model::keeps_off(node.node->taints, who.pod.spec.tolerations)
           ? verdict::unresolvable("node(s) had untolerated taint(s)")
           : verdict{};
}

points taint_toleration::score(const subject& who, const node_info& node) const {
  points untolerated = 0;
  for (const auto& mark : node.node->taints)
    if (mark.effect == taint_effect::prefer_no_schedule && !model::tolerates(who.pod.spec.tolerations, mark))
      ++untolerated;
  return untolerated;
}

std::optional<signature> taint_toleration::filter_signature(const model::pod& pod,
                                                            const state& /*note*/) const {
  return signature::of(pod.spec.tolerations);
}

std::optional<signature> taint_toleration::score_signature(const model::pod& pod,
                                                           const state& /*note*/) const {
  return signature::of(pod.spec.tolerations);
}

// -- Numbers for explain ------------------------------------------------------------------------------------

namespace {

obstacle taint_of(const model::node& node, const model::taint& mark) {
  const auto text = to_text(mark);
  obstacle result{"taint " + to_text(model::taint{mark.key, "", mark.effect}),
                  fmt::format("has the taint {}, which the pod does not tolerate", text)};
  if (mark.key.starts_with("node.kubernetes.io/")) { // Such a taint tells of a fault, and would be put back.
    result.ways = {edit::to_node(fmt::format("repair {}, so that it loses the taint {}", node.name, text),
                                 node.name,
                                 [mark](model::node& changed) { std::erase(changed.taints, mark); })};
    return result;
  }
  result.ways = {edit::to_pod("tolerate the taint " + text, 1.25,
                              [mark](model::pod& pod) {
                                pod.spec.tolerations.push_back(
                                  {mark.key, model::toleration_operator::equal, mark.value, mark.effect});
                              }),
                 edit::to_node(fmt::format("remove the taint {} from {}", text, node.name), node.name,
                               [mark](model::node& changed) { std::erase(changed.taints, mark); })};
  return result;
}

} // namespace

obstacles taint_toleration::describe_rejection(const subject& who, const node_info& node,
                                               const verdict& /*answer*/) const {
  obstacles found;
  for (const auto& mark : node.node->taints)
    if (model::keeps_off({&mark, 1}, who.pod.spec.tolerations))
      found.push_back(mark.key == cordon_taint ? cordon_of(*node.node) : taint_of(*node.node, mark));
  return found;
}

} // namespace usher::plugins
