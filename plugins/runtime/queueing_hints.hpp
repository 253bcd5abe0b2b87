#pragma once

#include "usher/plugins/runtime/profile.hpp"

#include <bit>

namespace usher::plugins {

/// Asks the plugins that have rejected a pod whether a change may make it fit. `notes` are from their
/// PreFilter, and `kind` is the `event_of` the change.
inline bool any_hint_says_retry(const profile& profile, const model::pod& pod,
                                unschedulable_plugins rejected_by, const plugin_states& notes,
                                const change& what, event_set kind) {
  for (auto rest = rejected_by.plugins; rest != 0; rest &= rest - 1) {
    const auto id = static_cast<plugin_id>(std::countr_zero(rest));
    const auto& plugin = *profile.instances[id].plugin;
    if ((plugin.retry_on() & kind) != 0 &&
        (kind != event::object_changed ||
         profile.instances[id].is_woken_by(std::get<object_change>(what).key().kind)) &&
        plugin.may_help({pod, notes[id], (rejected_by.resolvable & just(id)) != 0}, what))
      return true;
  }
  return false;
}

} // namespace usher::plugins
