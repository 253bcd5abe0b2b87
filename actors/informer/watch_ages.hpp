#pragma once

#include "usher/messages/cluster.hpp"
#include "usher/model/objects/declared_kind.hpp"

#include <map>

namespace usher::actors {

/// When each kind's informer last showed that it is current. A kind that never says so is never stale.
class watch_ages {
public:
  /// A sound informer of pods or nodes shows it every 37 s at least, and any other every 72 s.
  static constexpr model::duration vital_limit = std::chrono::seconds{45};
  static constexpr model::duration other_limit = std::chrono::seconds{120};

  void note(const messages::watch_report& report) { current_at_[report.kind] = report.current_at; }

  std::optional<model::instant> current_at(model::resource kind) const {
    const auto found = current_at_.find(kind);
    return found == current_at_.end() ? std::nullopt : std::optional{found->second};
  }

  bool is_stale(const model::declared_kind& kind, model::instant now) const {
    return now - current_at(kind.id).value_or(now) > (kind.is_vital ? vital_limit : other_limit);
  }

private:
  std::map<model::resource, model::instant> current_at_;
};

} // namespace usher::actors
