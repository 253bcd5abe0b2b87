#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/internal/worker.hpp"
#include "usher/model/base/readings.hpp"

namespace usher::actors {

/// Which leaders a worker serves: for each Lease, the latest one. So a successor takes its predecessor's
/// place, while another scheduler, such as a simulation, gets shards of its own.
class leader_sessions {
public:
  static constexpr std::size_t most_leaders = 8;
  /// A term is remembered for so long after its leader has gone. Not for ever, as a Lease that is restored
  /// from a backup counts from an earlier term.
  static constexpr model::duration term_retention = 10min;

  struct admission {
    messages::hello_reply answer;
    plugins::profiles_ptr profiles; ///< Null unless the leader is welcome.
  };

  explicit leader_sessions(worker_settings settings);

  /// A leader that is welcome replaces the earlier leader of its Lease.
  [[nodiscard]] admission admit(const messages::hello& hello, model::instant now);
  void end_session(const std::string& lease_id, model::instant now);
  /// From now on nobody is welcome.
  void close() { is_closed_ = true; }
  bool is_closed() const { return is_closed_; }

  model::readings measure() const;

private:
  struct session {
    std::int64_t term = 0;
    std::string leader;
    std::string address;
    std::optional<model::instant> gone_at;
  };

  admission judge(const messages::hello& hello) const;
  std::size_t leaders() const;

  worker_settings settings_;
  std::map<std::string, session> sessions_; ///< By `leader_term::lease_id`.
  model::readings readings_;
  bool is_closed_ = false;
};

} // namespace usher::actors
