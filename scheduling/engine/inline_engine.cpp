#include "usher/scheduling/engine/inline_engine.hpp"

namespace usher::scheduling {

inline_engine::inline_engine(plugins::profiles_ptr profiles, const plugins::node_table& cluster)
  : profiles_(std::move(profiles)), cluster_(&cluster), shard_(profiles_, {}) {
  pool_.set_kinds(profiles_->decoding.kinds);
  pool_.rebuild(0, cluster);
}

void inline_engine::follow(const plugins::change& what) {
  pool_.route(what);
  while (auto request = pool_.next_request(0, {}))
    send(*request);
}

plugins::outcome inline_engine::decide(const plugins::attempt_ptr& attempt) {
  rounds_.begin(*profiles_, attempt, {}, *cluster_);
  while (true)
    if (auto outcome = rounds_.record(0, send(pool_.next_request(0, rounds_.questions_for(0)).value())))
      return std::move(*outcome);
}

shard_reply inline_engine::send(const shard_request& request) {
  auto reply = shard_.handle(request);
  if (!pool_.accept(0, reply))
    throw std::logic_error{"a shard has answered for another epoch"};
  return reply;
}

} // namespace usher::scheduling
