#pragma once

#include "usher/plugins/runtime/profile.hpp"

namespace usher::plugins {

/// Has a profile keep room for its gangs, if it is enabled at Reserve. It only holds the settings:
/// scheduling/reservations/ has the rules.
class gang_reservation final : public virtual plugin {
public:
  static constexpr std::string_view name = "GangReservation";
  static constexpr std::string_view default_args =
    R"({"reserveForWaitingGang": true, "reservationTimeout": "12h", "replacementTimeout": "30s",
    "brokenGangTimeout": "60s", "releaseSurvivors": false})";

  struct settings {
    bool reserves_for_waiting_gang = false;
    bool reserves_min_resources = false;
    model::duration replacement_timeout{}; ///< For how long a lost member's room is kept.
    /// For how long a gang may be below its minimum, with members on nodes, before it counts as broken.
    model::duration broken_gang_timeout = std::chrono::seconds{60};
    bool releases_survivors = false;
    model::duration reservation_timeout{}; ///< For how long a gang first waits for the same pods to end.
  };

  explicit gang_reservation(const model::field& args)
    : settings_{args["reserveForWaitingGang"].boolean(), true,
                args["replacementTimeout"].time_span(),  args["brokenGangTimeout"].time_span(),
                args["releaseSurvivors"].boolean(),      args["reservationTimeout"].time_span()} {
    args.allow_only({"reserveForWaitingGang", "reservationTimeout", "replacementTimeout", "brokenGangTimeout",
                     "releaseSurvivors"});
    if (settings_.replacement_timeout < model::duration::zero())
      args["replacementTimeout"].fail("is negative; use 0s or more");
    if (settings_.broken_gang_timeout < std::chrono::seconds{1})
      args["brokenGangTimeout"].fail("is too short; use 1s or more");
    if (settings_.reservation_timeout < std::chrono::seconds{1})
      args["reservationTimeout"].fail("is too short; use 1s or more");
  }

  /// A profile without the plugin reserves nothing.
  static settings of(const profile& profile) {
    for (const auto& each : profile.instances)
      if (each.is_enabled_at(extension_point::reserve) && each.name == name)
        return each.as<gang_reservation>()->settings_;
    return {};
  }

  std::vector<extension_point> idle_points() const override { return {extension_point::reserve}; }

private:
  settings settings_;
};

} // namespace usher::plugins
