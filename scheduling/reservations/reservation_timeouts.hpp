#pragma once

#include "usher/scheduling/gangs/gang_trial.hpp"

namespace usher::scheduling {

/// Keeps a pod that never ends from holding a waiting gang's room idle for ever. Nothing says of most pods
/// whether they will end, so those that have outlasted a reservation are taken to stay.
///
/// Each timeout doubles the next one of that gang. So a gang among jobs that do end, however late, still
/// starts.
class reservation_timeouts {
public:
  /// Room is kept for the gang from now on, or still is.
  void note_reserved(const model::object_key& group, model::duration first_timeout, model::instant now);
  /// None is any more. The time so far still counts.
  void note_released(const model::object_key& group, model::instant now);
  /// It has started, or is gone.
  void forget(const model::object_key& group) { gangs_.erase(group); }

  /// If the gang's reservation is overdue, the pods on its nodes become outlasting, unless they have a
  /// deadline or the gang may evict them. Returns how many have.
  std::size_t expire(const gang_setting& setting, const plugins::node_table& cluster, model::instant now);

  /// For `gang_setting::outlasting`.
  std::set<model::pod_uid> outlasting(const model::object_key& group, const plugins::node_table& cluster);

private:
  struct record {
    model::duration timeout{};
    model::duration left{}; ///< As of `kept_since`.
    std::optional<model::instant> kept_since;
    std::map<model::pod_uid, std::string> outlasting; ///< With their nodes.
  };

  std::unordered_map<model::object_key, record> gangs_;
};

} // namespace usher::scheduling
