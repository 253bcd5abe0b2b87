#pragma once

#include "usher/plugins/framework/binding_points.hpp"

namespace usher::plugins {

/// Binds the pod through its `binding` subresource.
class default_binder final : public bind_plugin {
public:
  static constexpr std::string_view name = "DefaultBinder";

  bind_result bind(const placement& where) const override {
    return {.binding = model::bind_pod{where.pod, where.node}};
  }
};

} // namespace usher::plugins
