#include "usher/actors/coordinator/clients/shard_client.hpp"

namespace usher::actors {
namespace {

/// Heartbeats watch a worker's process. This is for a shard there that is stuck, and is less than the
/// leader's own health checks allow.
constexpr auto longest_for_a_reply = std::chrono::seconds{20};

} // namespace

shard_client::shard_client(const plugins::node_table& nodes, cycle_meter& meter, model::kind_table kinds,
                           std::size_t own_shards, bool adapts, model::logger log)
  : nodes_(&nodes), meter_(&meter), log_(std::move(log)), pool_(own_shards, std::move(kinds)),
    shard_meter_(own_shards) {
  if (adapts) {
    governor_.emplace(own_shards);
    pool_.resize(1, nodes);
  }
}

void shard_client::abandon() {
  rounds_.abandon();
  attempt_work_ = {};
}

void shard_client::take_requests(std::vector<std::pair<std::size_t, scheduling::shard_request>>& into) {
  for (std::size_t shard = 0; shard < pool_.capacity(); ++shard) {
    if (pool_.is_busy(shard))
      continue;
    if (auto request = pool_.next_request(shard, rounds_.questions_for(shard))) {
      shard_meter_.asked(shard, meter_->now());
      into.emplace_back(shard, std::move(*request));
    }
  }
}

std::optional<plugins::outcome> shard_client::receive(std::size_t shard, scheduling::shard_reply&& reply) {
  if (!pool_.accept(shard, reply))
    return std::nullopt;
  shard_meter_.answered(shard, reply, meter_->now());
  if (reply.answers.empty() || !is_asking())
    return std::nullopt;
  meter_->shard_answered(reply);
  attempt_work_ += model::duration{reply.busy_nanoseconds};
  untaken_work_ += model::duration{reply.busy_nanoseconds};
  return rounds_.record(shard, std::move(reply));
}

bool shard_client::adapt(std::size_t pod_count) {
  const auto work = std::exchange(attempt_work_, {});
  if (!governor_ || pool_.has_workers())
    return false;
  const auto wanted = governor_->after_decision(work, nodes_->node_count() + pod_count);
  if (wanted == pool_.own_in_use())
    return false;
  log_.info(1, "dividing the nodes among {} shard(s)", wanted);
  pool_.resize(wanted, *nodes_);
  return true;
}

void shard_client::rebuild_all(model::kind_table kinds) {
  abandon();
  rounds_.forget();
  pool_.set_kinds(std::move(kinds));
  pool_.resize(pool_.own_in_use(), *nodes_);
}

std::vector<std::size_t> shard_client::add_worker(const scheduling::worker_facts& worker,
                                                  std::size_t shards) {
  auto numbers = pool_.add_worker(worker, shards, *nodes_);
  for (const auto shard : numbers)
    shard_meter_.shard_added(shard);
  return numbers;
}

bool shard_client::lose_worker(scheduling::worker_id worker) {
  if (!pool_.lose(worker, *nodes_))
    return false;
  shard_meter_.worker_lost();
  abandon();
  return true;
}

std::optional<shard_client::unanswered_request> shard_client::oldest_request() const {
  std::optional<unanswered_request> oldest;
  for (std::size_t shard = 0; shard < pool_.capacity(); ++shard) {
    if (pool_.host_of(shard) == 0 || !pool_.is_busy(shard))
      continue;
    const auto due_at = shard_meter_.asked_at(shard).value() + longest_for_a_reply;
    if (!oldest || due_at < oldest->due_at)
      oldest = {pool_.host_of(shard), due_at};
  }
  return oldest;
}

} // namespace usher::actors
