#include "usher/plugins/taint_toleration.hpp"

#include "usher/model/platform.hpp"
#include "usher/model/taint_meaning.hpp"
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
  const auto without_it = [&](std::string order) {
    return edit::to_node(std::move(order), node.name,
                         [mark](model::node& changed) { std::erase(changed.taints, mark); });
  };
  switch (meaning_of(mark)) {
  case model::taint_meaning::cordon:
    return cordon_of(node);
  case model::taint_meaning::going_away:
  case model::taint_meaning::may_go_away:
    result.detail = "is going away, and has the taint " + text;
    break;
  case model::taint_meaning::bad_state:
    result.ways = {without_it(fmt::format("repair {}, so that it loses the taint {}", node.name, text))};
    break;
  case model::taint_meaning::starting:
    result.ways = {
      without_it(fmt::format("wait for {} to start, so that it loses the taint {}", node.name, text))};
    break;
  case model::taint_meaning::lasting:
    // The control plane's own pods need that room.
    if (!is_about_platform(mark) && mark.key != "node-role.kubernetes.io/control-plane" &&
        mark.key != "node-role.kubernetes.io/master")
      result.ways = {edit::to_pod("tolerate the taint " + text, 1.25,
                                  [mark](model::pod& pod) {
                                    pod.spec.tolerations.push_back(
                                      {mark.key, model::toleration_operator::equal, mark.value, mark.effect});
                                  }),
                     without_it(fmt::format("remove the taint {} from {}", text, node.name))};
  }
  return result;
}

} // namespace

obstacles taint_toleration::describe_rejection(const subject& who, const node_info& node,
                                               const verdict& /*answer*/) const {
  obstacles found;
  for (const auto& mark : node.node->taints)
    if (model::keeps_off({&mark, 1}, who.pod.spec.tolerations))
      found.push_back(taint_of(*node.node, mark));
  return found;
}

} // namespace usher::plugins
