#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/plugin.hpp"

#include <functional>

namespace usher::plugins {

struct registration {
  std::string name;
  /// `args` are the configured ones laid over `default_args`. Throws an input_error if they are bad.
  std::function<std::shared_ptr<const plugin>(const model::field& args, const features& enabled)> make;
  std::string default_args; ///< A JSON object, or empty if the plugin takes no args.
  std::optional<std::int32_t>
    default_weight; ///< Set for the plugins of the default profile; 0 if unweighted.
};

/// The plugins that a configuration can name. The default profile has its plugins in this order.
using registry = std::vector<registration>;

/// The registration of a class with a `name`, and if it takes args `default_args` and a constructor for them.
template <class Plugin>
registration describe(std::optional<std::int32_t> default_weight = std::nullopt) {
  registration entry{.name = std::string{Plugin::name}, .default_weight = default_weight};
  if constexpr (requires { Plugin::default_args; }) {
    entry.default_args = Plugin::default_args;
    entry.make = [](const model::field& args, const features& on) {
      return std::make_shared<Plugin>(args, on);
    };
  } else {
    entry.make = [](const model::field&, const features&) { return std::make_shared<Plugin>(); };
  }
  return entry;
}

} // namespace usher::plugins
