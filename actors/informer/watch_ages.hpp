#pragma once

#include "usher/messages/cluster.hpp"
#include "usher/model/base/readings.hpp"

namespace usher::actors {

/// When each kind's informer last showed that it is current. A kind that never says so is never stale.
class watch_ages {
public:
  using kinds = std::bitset<model::resource_count>;

  /// A sound informer of pods or nodes shows it every 37 s at least, and any other every 72 s.
  static constexpr model::duration vital_limit = std::chrono::seconds{45};
  static constexpr model::duration other_limit = std::chrono::seconds{120};

  void note(const messages::watch_report& report) {
    current_at_[static_cast<std::size_t>(report.kind)] = report.current_at;
  }

  kinds stale(model::instant now) const;
  std::optional<model::instant> latest_among(kinds wanted) const;
  void add_to(model::readings& readings, model::instant now) const;

private:
  std::array<std::optional<model::instant>, model::resource_count> current_at_;
};

} // namespace usher::actors
