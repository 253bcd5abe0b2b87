#pragma once

#include "usher/scheduling/engine/shard_protocol.hpp"
#include "usher/scheduling/engine/shard_state.hpp"

namespace usher::scheduling {

/// Filters and scores the nodes of one shard. Its answers are those of the plain loop over these nodes.
class engine {
public:
  engine(
    plugins::profiles_ptr profiles, const engine_settings& settings,
    model::clock clock = [] { return model::instant{}; })
    : profiles_(std::move(profiles)), settings_(settings), clock_(std::move(clock)), shard_(settings) {}

  /// A request of an older epoch changes nothing, and gets no answer.
  shard_reply handle(const shard_request& request);

  std::size_t cached_bytes() const { return shard_.cached_bytes(); }

private:
  /// Returns when scoring began, if it did.
  std::optional<model::instant> judge(const question& asked, answer& reply);

  plugins::profiles_ptr profiles_;
  engine_settings settings_;
  model::clock clock_;
  std::uint64_t epoch_ = 0;
  shard_state shard_;
};

} // namespace usher::scheduling
