#pragma once

#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"
#include "usher/plugins/runtime/policies.hpp"

namespace usher::actors {

/// How the members of one pod group stand.
struct group_tally {
  std::int32_t pending = 0;
  std::int32_t bound = 0; ///< Neither terminating nor finished. Those that run are among them.
  std::int32_t running = 0;
  std::int32_t succeeded = 0;
  std::int32_t failed = 0;
  std::optional<model::scheduling_failure> failure; ///< The last, unless the gang has been placed since.

  std::int32_t gated = 0;             ///< Among the pending ones.
  bool is_broken = false;             ///< It has members on nodes, and has long been below its minimum.
  plugins::group_admission admission; ///< Only for Volcano's.

  /// Those that count towards the minimum.
  std::int32_t counted() const { return bound + succeeded; }
  std::int32_t members() const { return pending + bound + succeeded + failed; }
};

/// What a PodGroup's status should be. A native group stays scheduled, and one of
/// scheduling.x-k8s.io stays `Finished`.
model::group_status status_for(const model::object& group, const group_tally& members);

/// Sees to it that one PodGroup ends up showing its status.
///
/// A write names a version, so a late one undoes nothing, and is made again for the next version. Once the
/// watch has shown it, the field is left to whoever else writes it, until there is something new to say.
class status_tracker {
public:
  std::optional<model::group_status> next_write(const model::object& group, const group_tally& members);

private:
  model::group_status wanted_;
  bool is_owed_ = false;
  std::optional<std::string> written_for_; ///< The version.
  std::string written_state_;
};

} // namespace usher::actors
