#include "usher/plugins/taint_toleration.hpp"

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

} // namespace usher::plugins
