#pragma once

#include "usher/plugins/gangs/gang_plugin.hpp"

namespace usher::plugins {

/// Gangs of scheduling.volcano.sh's PodGroups, which pods join by an annotation.
class volcano_gangs final : public gang_plugin {
public:
  static constexpr std::string_view name = "VolcanoGangs";
  static model::kind_list kinds() {
    using enum model::resource;
    return model::declare_each({volcano_groups, finished_volcano_members});
  }

  model::resource kind() const override { return model::resource::volcano_groups; }
};

} // namespace usher::plugins
