#pragma once

#include "usher/plugins/framework/queue_points.hpp"

namespace usher::plugins {

/// Takes the pod of higher priority first.
class priority_sort final : public queue_sort_plugin {
public:
  static constexpr std::string_view name = "PrioritySort";

  bool goes_before(const queued_pod& a, const queued_pod& b) const override {
    return a.pod->spec.priority > b.pod->spec.priority;
  }
};

} // namespace usher::plugins
