#pragma once

#include "usher/actors/coordinator/clients/clients.hpp"

namespace usher::actors {

/// Keeps the ConfigMap of moves as the leader wants it. One request is in flight at a time, and a write names
/// the version that it replaces, so one that commits late undoes nothing. After any failure it reads again.
class move_store {
public:
  move_store(clients& peers, model::config_map_name place, model::logger log)
    : peers_(peers), place_(std::move(place)), log_(std::move(log)) {}

  /// Sends the next request, if one is needed and due. It writes nothing until `take_found` has given the
  /// first contents.
  void sync(model::stored_moves wanted);
  void receive(const model::write& request, const model::write_result& answer);
  /// When a request that has failed is to be made again.
  model::instant next_try() const { return retry_at_.value_or(model::instant::max()); }

  /// What an earlier leader has left. It is given once.
  std::optional<model::stored_moves> take_found() { return std::exchange(found_, std::nullopt); }
  /// Whether that may yet come: no read has succeeded, or been refused for good.
  bool is_reading() const { return !has_read_ && !refused_; }

  /// Whether the API server is known to have the move of this pod.
  bool has(const model::pod_uid& pod) const;
  /// The failure of the last request, if no retry mends it. It is made again once other moves are wanted.
  const model::write_result* refusal() const { return refused_ ? &*refused_ : nullptr; }
  /// Empty if the last request has succeeded.
  const std::string& problem() const { return problem_; }

private:
  clients& peers_;
  model::config_map_name place_;
  model::logger log_;
  model::stored_moves wanted_;
  std::shared_ptr<const model::moves_config_map> known_; ///< Null if it has to be read.
  std::optional<model::stored_moves> found_;
  std::optional<model::write_result> refused_;
  std::string problem_;
  bool has_read_ = false;
  bool is_in_flight_ = false;
  unsigned failures_ = 0;
  std::optional<model::instant> retry_at_;
};

} // namespace usher::actors
