#pragma once

#include "usher/plugins/node_resources/fit.hpp"

namespace usher::plugins {

/// The score of NodeResourcesFit under another name, so that a profile can add up several strategies.
class fit_score : public score_plugin {
public:
  fit_score(const model::field& args, const features& enabled) : fit_(args, enabled) {
    args.allow_only({"scoringStrategy"});
  }

  points score(const subject& who, const node_info& node) const override { return fit_.score(who, node); }
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override {
    return fit_.score_signature(pod, note);
  }
  scanner_ptr score_scanner(const subject& who, instruction_set set) const override {
    return fit_.score_scanner(who, set);
  }

private:
  node_resources_fit fit_;
};

class most_requested final : public fit_score {
public:
  static constexpr std::string_view name = "MostRequestedPriority";
  static constexpr std::string_view default_args = R"({"scoringStrategy": {"type": "MostAllocated"}})";
  using fit_score::fit_score;
};

class requested_to_capacity_ratio final : public fit_score {
public:
  static constexpr std::string_view name = "RequestedToCapacityRatioPriority";
  static constexpr std::string_view default_args = R"({"scoringStrategy": {"type": "RequestedToCapacityRatio",
    "requestedToCapacityRatio": {"shape": [{"utilization": 0, "score": 10}, {"utilization": 100, "score": 0}]}}})";
  using fit_score::fit_score;
};

/// Breaks ties: one point for a node that could give the pod its limit of cpu, or that of memory.
class node_resource_limits final : public score_plugin {
public:
  static constexpr std::string_view name = "NodeResourceLimits";

  points score(const subject& who, const node_info& node) const override {
    const auto covers = [&](std::int64_t model::resource_list::*amount) {
      return who.pod.limits.*amount > 0 && who.pod.limits.*amount <= node.node->allocatable.*amount;
    };
    return covers(&model::resource_list::cpu) || covers(&model::resource_list::memory) ? 1 : 0;
  }
  std::optional<signature> score_signature(const model::pod& pod, const state& /*note*/) const override {
    return signature::of(pod.limits.cpu, pod.limits.memory);
  }
};

} // namespace usher::plugins
