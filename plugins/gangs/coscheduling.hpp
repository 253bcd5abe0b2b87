#pragma once

#include "usher/plugins/gangs/gang_plugin.hpp"

namespace usher::plugins {

/// Gangs of scheduling.x-k8s.io's PodGroups, which pods join by a label. It has the name and the args of the
/// plugin from scheduler-plugins. Those bound a wait that does not happen here, so they are only checked.
class coscheduling final : public gang_plugin, public queue_sort_plugin {
public:
  static constexpr std::string_view name = "Coscheduling";
  static model::kind_list kinds() {
    using enum model::resource;
    return model::declare_each({coscheduling_groups, finished_members});
  }

  explicit coscheduling(const model::field& args) {
    args.allow_only({"permitWaitingTimeSeconds", "podGroupBackoffSeconds", "podGroupRejectPercentage"});
    for (const auto* key : {"permitWaitingTimeSeconds", "podGroupBackoffSeconds"})
      if (args[key].integer() < 0)
        args[key].fail("is negative; use 0 or more");
    args["podGroupRejectPercentage"].integer_in(0, 100);
  }

  model::resource kind() const override { return model::resource::coscheduling_groups; }

  /// Priority is enough, as the first member whose turn comes brings the others along.
  bool goes_before(const queued_pod& a, const queued_pod& b) const override {
    return a.pod->spec.priority > b.pod->spec.priority;
  }
};

} // namespace usher::plugins
