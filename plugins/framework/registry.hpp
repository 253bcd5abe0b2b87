#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/plugin.hpp"

#include <functional>

namespace usher::plugins {

struct registration {
  std::string name; ///< Such as `MyScorer` or `example.com/MyScorer`.
  /// `args` are the configured ones laid over `default_args`. Throws an input_error if they are bad.
  std::function<std::shared_ptr<const plugin>(const model::field& args, const features& enabled)> make;
  std::string default_args; ///< A JSON object, or empty if the plugin takes no args.
  /// Set for the plugins of the default profile; 0 if unweighted.
  std::optional<std::int32_t> default_weight;
  /// What has to be kept of objects while a profile has the plugin.
  model::extras reads = model::extras::all_metadata();
  /// If true, an exception from the plugin is a fault of usher's own, and ends its actor.
  bool is_trusted = false;
  /// If true, it is a default of usher's alone, which a written configuration leaves out.
  bool is_implied = false;
  /// The kinds of object that the plugin reads. By default those are the built-in ones.
  std::function<model::kind_list(const model::field& args, const features& enabled)> kinds =
    [](const model::field&, const features& enabled) {
      return with_taint_rules(model::ungated_kinds(), enabled);
    };
  std::int32_t implied_weight = 1; ///< Where a profile names the plugin and gives it none.
};

/// The plugins that a configuration can name. The default profile has its plugins in this order.
using registry = std::vector<registration>;

/// Whether the class has a static `kinds`, which takes nothing, the args or the features.
template <class Plugin>
concept declares_kinds = std::is_invocable_r_v<model::kind_list, decltype(&Plugin::kinds)> ||
  std::is_invocable_r_v<model::kind_list, decltype(&Plugin::kinds), const model::field&> ||
  std::is_invocable_r_v<model::kind_list, decltype(&Plugin::kinds), const features&>;

/// The registration of a class with a static `name`. If it takes args, its constructor takes a `model::field`
/// and perhaps the `features`, and it may have static `default_args`. If not, it may take only the
/// `features`. A static `reads()` narrows what is kept, and a static `kinds` says what is watched.
template <class Plugin>
registration describe(std::optional<std::int32_t> default_weight = std::nullopt) {
  registration entry{
    .name = std::string{Plugin::name}, .default_args = "{}", .default_weight = default_weight};
  if constexpr (requires { Plugin::default_args; })
    entry.default_args = Plugin::default_args;
  if constexpr (requires { Plugin::reads(); })
    entry.reads = Plugin::reads();
  if constexpr (declares_kinds<Plugin>) {
    entry.kinds = []([[maybe_unused]] const model::field& args,
                     [[maybe_unused]] const features& on) -> model::kind_list {
      if constexpr (requires { Plugin::kinds(args); })
        return Plugin::kinds(args);
      else if constexpr (requires { Plugin::kinds(on); })
        return Plugin::kinds(on);
      else
        return Plugin::kinds();
    };
  }

  if constexpr (std::is_constructible_v<Plugin, const model::field&, const features&>) {
    entry.make = [](const model::field& args, const features& on) {
      return std::make_shared<Plugin>(args, on);
    };
  } else if constexpr (std::is_constructible_v<Plugin, const model::field&>) {
    entry.make = [](const model::field& args, const features&) { return std::make_shared<Plugin>(args); };
  } else if constexpr (std::is_constructible_v<Plugin, const features&>) {
    entry.default_args.clear();
    entry.make = [](const model::field&, const features& on) { return std::make_shared<Plugin>(on); };
  } else {
    entry.default_args.clear();
    entry.make = [](const model::field&, const features&) { return std::make_shared<Plugin>(); };
  }
  return entry;
}

} // namespace usher::plugins
