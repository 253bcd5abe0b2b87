#pragma once

#include "usher/plugins/framework/node_table.hpp"

namespace usher::plugins {

/// The entries of `firstAvailable` that a queue policy refuses to the pod whose attempt is being prepared.
/// They are set before PreFilter, where DynamicResources reads them.
class refused_choices final : public table_index {
public:
  struct choice {
    std::string claim;
    std::string name; ///< `request/subrequest`.
  };
  using list = std::vector<choice>;

  /// Each request has to keep one choice that the pod does not skip.
  void set(const model::pod_uid& pod, list choices) {
    pod_ = pod;
    choices_ = std::move(choices);
  }

  /// The names of those in one of the pod's claims.
  std::vector<std::string> in(const model::pod& pod, std::string_view claim) const {
    std::vector<std::string> names;
    for (const auto& each : choices_)
      if (pod.uid == pod_ && each.claim == claim)
        names.push_back(each.name);
    return names;
  }

private:
  model::pod_uid pod_;
  list choices_;
};

} // namespace usher::plugins
