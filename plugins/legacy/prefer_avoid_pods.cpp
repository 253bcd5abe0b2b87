#include "usher/plugins/legacy/prefer_avoid_pods.hpp"

#include "usher/model/formats/json_parser.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

/// Empty unless the controller is of a kind that counts.
std::string controller_kind(const model::pod& pod) {
  const auto& controller = pod.spec.controller;
  return controller && controller->kind != model::resource::stateful_sets
           ? std::string{names_of(controller->kind).kind}
           : "";
}

} // namespace

points node_prefer_avoid_pods::score(const subject& who, const node_info& node) const {
  const auto* text = find_label(node.node->annotations, annotation);
  const auto kind = text != nullptr ? controller_kind(who.pod) : "";
  if (kind.empty())
    return max_points;
  const auto names_it = [&](const model::field& entry) {
    const auto controller = entry.in_any_case("podSignature").in_any_case("podController");
    return controller.in_any_case("kind").text() == kind &&
           controller.in_any_case("uid").text() == who.pod.details->controller_uid;
  };
  try {
    model::json_parser parser;
    return std::ranges::any_of(parser.parse(*text).in_any_case("preferAvoidPods").items(), names_it)
             ? 0
             : max_points;
  } catch (const model::input_error&) { // It counts as no wish.
    return max_points;
  }
}

std::optional<signature> node_prefer_avoid_pods::score_signature(const model::pod& pod,
                                                                 const state& /*note*/) const {
  const auto kind = controller_kind(pod);
  return signature::of(kind, kind.empty() ? "" : pod.details->controller_uid);
}

} // namespace usher::plugins
