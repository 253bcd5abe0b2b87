#pragma once

#include "usher/actors/shard/workbench.hpp"
#include "usher/messages/shard.hpp"

namespace usher::actors {

/// Filters and scores the nodes of one shard. Its answers are those of the plain loop over these nodes.
class engine {
public:
  engine(
    plugins::profiles_ptr profiles, const engine_settings& settings,
    model::clock clock = [] { return model::instant{}; })
    : profiles_(std::move(profiles)), settings_(settings), clock_(std::move(clock)), bench_(settings) {}

  /// A request of an older epoch changes nothing, and gets no answer.
  messages::shard_reply handle(const messages::shard_request& request);

  std::size_t cached_bytes() const { return bench_.cached_bytes(); }

private:
  /// Returns when scoring began, if it did.
  std::optional<model::instant> answer(const messages::question& asked, messages::answer& reply);

  plugins::profiles_ptr profiles_;
  engine_settings settings_;
  model::clock clock_;
  std::uint64_t epoch_ = 0;
  workbench bench_;
};

} // namespace usher::actors
