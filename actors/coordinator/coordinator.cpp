#include "usher/actors/coordinator/coordinator.hpp"

#include "usher/model/base/metrics.hpp"
#include "usher/plugins/indexes/load/node_loads.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

/// Pods are popped a batch at a time, once the binder's window has room for them all. So a more urgent pod
/// that arrives waits behind one window at most.
constexpr std::size_t pods_a_request = 32;

/// Until a sample of load may expire, which changes a node though nothing has arrived.
std::optional<model::duration> time_to_expiry(const plugins::node_table& cluster) {
  const auto* loads = cluster.index_if_built<plugins::node_loads>();
  const auto due = loads != nullptr ? loads->next_expiry() : std::nullopt;
  return due ? std::optional{*due - cluster.time()} : std::nullopt;
}

model::pod_ptr any_bound_pod(const scheduling::cache& cache) {
  for (const auto& row : cache.nodes().rows())
    for (const auto& each : row.pods)
      if (!each.pod->node_name.empty())
        return each.pod;
  return nullptr;
}

} // namespace

coordinator::coordinator(const scheduler_settings& settings, const model::clock& clock)
  : log_(settings.log), move_store_(settings.move_store), has_timers_(settings.policy.has_timers),
    tracks_overfills_(settings.policy.tracks_overfills), lists_(settings.profiles->decoding.kinds),
    peers_(settings, clock), preemption_(peers_, groups_, settings.policy),
    failures_(peers_, groups_, preemption_), upkeep_(peers_, groups_, preemption_, settings.policy, log_),
    gangs_(peers_, groups_, preemption_, failures_, upkeep_, settings.policy, log_), overfills_(peers_, log_),
    events_(peers_, groups_, preemption_, failures_, gangs_, upkeep_, overfills_, rebalancer_, log_),
    cycle_(peers_, gangs_, upkeep_.deferred, preemption_, failures_, rebalancer_, settings.policy, log_) {
  set_up_rebalancing();
  if (has_timers_ && !(settings.election && settings.election->delays_cache))
    lists_.begin_waiting(clock());
}

void coordinator::receive(messages::cluster_changes batch) {
  lists_.note_arrival(batch);
  batches_.push_back(std::move(batch));
}

void coordinator::receive(std::size_t shard, scheduling::shard_reply&& reply) {
  auto result = peers_.shards.receive(shard, std::move(reply));
  if (!result)
    return;
  cycle_.record(std::move(*result));
  if (peers_.shards.adapt(peers_.cache.pod_count()))
    peers_.bindings.hurry(); // The next attempt will wait for the shards to be rebuilt.
}

void coordinator::receive(const messages::evictions_ended& news) {
  preemption_.receive(news);
  if (rebalancer_)
    rebalancer_->receive(news);
}

void coordinator::set_up_rebalancing() {
  if (rebalancer_)
    rebalancer_->adopt_settings();
  else if (has_timers_ && peers_.cache.profiles()->decoding.kept.move_facts)
    rebalancer_ = std::make_unique<rebalancer>(peers_, move_store_, log_);
}

void coordinator::receive(messages::start_leading order) {
  phase_ = is_stopping() ? phase::stopping_leader : phase::leading;
  peers_.reporter.start_leading();
  if (order.after_catch_up)
    lists_.begin_catch_up();
  if (has_timers_)
    lists_.begin_waiting(peers_.meter.now());
}

void coordinator::receive(messages::stop_deciding /*order*/) {
  phase_ = has_led() ? phase::stopping_leader : phase::stopping_standby;
  peers_.reporter.start_stopping();
}

void coordinator::receive(messages::reconfigure config) {
  cycle_.abandon();
  peers_.shards.rebuild_all(config.profiles->decoding.kinds);
  next_config_ = std::move(config);
}

std::vector<std::size_t> coordinator::add_worker(const scheduling::worker_facts& worker,
                                                 const plugins::profiles_ptr& its_profiles,
                                                 std::size_t shards) {
  if (shards == 0 || its_profiles != profiles())
    return {};
  return peers_.shards.add_worker(worker, shards);
}

coordinator::outbox coordinator::advance() {
  outbox out;
  if (next_config_ && !peers_.queue.waiting_since())
    adopt(*std::exchange(next_config_, std::nullopt));
  cycle_.resume_gang(may_schedule());
  if (!cycle_.freezes_cache()) {
    out.batches_applied = apply_arrivals();
    if (const auto wait = time_to_expiry(peers_.cache.nodes()); wait && *wait <= model::duration::zero())
      peers_.publish_changes();
    peers_.shards.rebalance();
    if (is_in_charge())
      upkeep_.update_reservations();
    sync_groups();
    if (auto order = rebalancer_ && is_up_to_date() ? rebalancer_->advance() : std::nullopt)
      out.planner = std::make_unique<messages::plan_order>(std::move(*order));
    if (may_schedule())
      cycle_.schedule_pods();
    if (!cycle_.is_in_gang())
      sync_groups();
  }

  if (!has_lists())
    lists_.warn_if_due(log_, peers_.meter.now());

  peers_.shards.take_requests(out.shards);
  out.released = peers_.shards.take_released();
  out.queue = next_queue_request();
  if (!is_stopping())
    out.extenders = cycle_.take_extender_calls();
  const auto work = peers_.shards.take_work(); // In a simulation nobody waits for a binding.
  out.binder = peers_.bindings.next_orders(peers_.shards.is_asking(), has_timers_ ? work : model::duration{});
  out.reporter = peers_.reporter.next_batch();
  out.decisions = peers_.reporter.take_decisions();
  if (lists_.lag() || waiting_pod_)
    out.for_informer = news_of_waiting_pod();
  return out;
}

/// No request to the queue is outstanding, so every pod that the queue has handed out is known here.
void coordinator::adopt(const messages::reconfigure& config) {
  if (config.bind_window > 0)
    peers_.bindings.resize_window(config.bind_window);
  peers_.meter.adopt(*config.profiles);
  upkeep_.deferred.give_back();
  events_.adopt(config.profiles);
  set_up_rebalancing();
  const auto& kinds = config.profiles->decoding.kinds;
  lists_.require(kinds, peers_.meter.now());
  std::vector<model::object_ptr> for_queue;
  peers_.cache.nodes().objects().for_each([&](const model::object_ptr& object) {
    if (kinds.is_in_queue(object->key.kind))
      for_queue.push_back(object);
  });
  peers_.queue.reconfigure({config.profiles, config.queue, peers_.cache.mark(), std::move(for_queue)});
  peers_.publish_changes();
  peers_.queue.drop_popped([&](const auto& uid) { return !peers_.cache.pending(uid); });
}

/// Returns how many batches it has applied.
std::size_t coordinator::apply_arrivals() {
  for (auto& news : std::exchange(news_, {}))
    events_.handle(std::move(news));
  std::size_t applied = 0;
  for (; !batches_.empty() && !peers_.is_congested(); batches_.pop_front(), ++applied) {
    if (tracks_overfills_ && has_led() && has_lists())
      overfills_.start();
    events_.handle(batches_.front());
    const auto reached = lists_.note_applied(batches_.front());
    if (reached == list_progress::milestone::listed)
      log_.info(1, "scheduling on {} nodes, in {} shard(s)", peers_.cache.nodes().node_count(),
                peers_.shards.serving());
    if (reached == list_progress::milestone::caught_up)
      log_.info(1, "caught up with the cluster");
  }
  return applied;
}

void coordinator::sync_groups() {
  if (!is_in_charge())
    return;
  upkeep_.tenants.advance(!cycle_.is_idle() || !peers_.queue.popped().empty() || !upkeep_.deferred.empty());
  gangs_.sync_groups();
}

std::function<void()> coordinator::news_of_waiting_pod() {
  const bool is_held_up = lists_.lag() && phase_ == phase::leading && has_lists();
  auto waiting = is_held_up && waiting_pod_ ? peers_.cache.pending(waiting_pod_->uid) : nullptr;
  if (is_held_up && !waiting)
    waiting = peers_.cache.any_pending();
  if (is_held_up && !waiting && rebalancer_ &&
      rebalancer_->has_goals()) // Any pod may be waiting to be moved.
    waiting = waiting_pod_ && !waiting_pod_->node_name.empty() ? waiting_pod_ : any_bound_pod(peers_.cache);
  if (std::exchange(waiting_pod_, waiting) == waiting || !lists_.lag())
    return nullptr;
  return [tell = lists_.lag(), waiting] { tell(waiting); };
}

std::optional<messages::queue_request> coordinator::next_queue_request() {
  const bool is_scheduling = may_schedule() && !cycle_.waits_for_earlier_pod();
  const auto batch = std::clamp<std::size_t>(peers_.bindings.window() / 4, 1, pods_a_request);
  const bool wants_pods = is_scheduling && (cycle_.is_idle() || upkeep_.deferred.wants_arrivals()) &&
                          peers_.queue.popped().empty() && peers_.bindings.has_room_for(batch);
  // While deferred pods have their turns, nobody waits for the queue to hear of each binding.
  return peers_.queue.next_request(wants_pods ? batch : 0,
                                   is_scheduling || (may_schedule() && !upkeep_.deferred.empty()));
}

std::optional<model::instant> coordinator::next_deadline() const {
  if (!has_timers_ || !is_in_charge() || cycle_.freezes_cache())
    return std::nullopt;
  auto soonest = upkeep_.next_deadline();
  if (rebalancer_ && is_up_to_date() &&
      rebalancer_->next_deadline() < soonest.value_or(model::instant::max()))
    soonest = std::max(rebalancer_->next_deadline(), peers_.meter.now());
  const auto wait = time_to_expiry(peers_.cache.nodes());
  return wait ? std::min(peers_.meter.now() + *wait, soonest.value_or(model::instant::max())) : soonest;
}

bool coordinator::is_idle() const {
  const bool has_work = !has_lists() || waiting_pod_ || !batches_.empty() || !cycle_.is_idle() ||
                        peers_.queue.waiting_since() || !peers_.queue.popped().empty() ||
                        !upkeep_.deferred.empty() || preemption_.is_evicting() ||
                        peers_.reporter.awaits_conditions() || peers_.bindings.holds_others_back();
  return (is_stopping() || !has_work) && !cycle_.freezes_cache() && peers_.bindings.is_window_empty() &&
         !peers_.reporter.waiting_since();
}

std::optional<model::handover> coordinator::handover() const {
  const auto& cache = peers_.cache;
  if (!has_led() || !has_lists() || lists_.lag() || cache.count_pods().second > 0 ||
      cache.assumed_object_count() > 0 || preemption_.is_evicting() ||
      (rebalancer_ && rebalancer_->is_evicting()))
    return std::nullopt;
  model::handover newest;
  const auto raise = [](std::int64_t& to, const std::string& version) {
    to = std::max(to, model::parse_integer(version).value_or(INT64_MAX));
  };
  for (const auto& pod : cache.all_pods())
    raise(newest.pods, pod->resource_version);
  cache.nodes().objects().for_each([&](const model::object_ptr& object) {
    if (object->key.kind == model::resource::resource_claims)
      raise(newest.resource_claims, object->version);
  });
  return std::max(newest.pods, newest.resource_claims) < INT64_MAX ? std::optional{newest} : std::nullopt;
}

messages::health coordinator::health() const {
  messages::health result{.is_stopping = is_stopping()};
  lists_.add_to(result, peers_.meter.now());
  for (const auto& since :
       {cycle_.waiting_since(), peers_.queue.waiting_since(), peers_.reporter.waiting_since()})
    if (since)
      result.waiting_since = std::min(*since, result.waiting_since.value_or(*since));
  return result;
}

model::readings coordinator::measure() const {
  namespace metrics = model::metrics;
  const auto& cache = peers_.cache;
  auto result = peers_.meter.readings();
  peers_.shards.add_to(result);
  overfills_.add_to(result);
  upkeep_.add_to(result);
  if (rebalancer_)
    rebalancer_->add_to(result);
  lists_.add_to(result, peers_.meter.now());
  if (const auto* loads = cache.nodes().index_if_built<plugins::node_loads>())
    loads->add_to(result, cache.nodes());
  const auto [bound, assumed] = cache.count_pods();
  result.add(metrics::cache_size, {"nodes"}, cache.nodes().node_count());
  result.add(metrics::cache_size, {"pods"}, bound + assumed);
  result.add(metrics::cache_size, {"assumed_pods"}, assumed);
  result.add(metrics::held_objects, {}, cache.assumed_object_count());
  result.add(metrics::under_way, {"binding"}, peers_.bindings.size());
  return result;
}

messages::pod_list coordinator::pods() const {
  return has_led() ? messages::pod_list{peers_.cache.all_pods()} : messages::pod_list{};
}

messages::snapshot coordinator::snapshot(const messages::take_snapshot& wanted) const {
  auto result = lists_.has_first_lists() ? messages::snapshot{peers_.cache.snapshot(wanted.with_cluster)}
                                         : messages::snapshot{};
  groups_.put_in_order(result.pending);
  result.is_leading = has_led();
  peers_.reporter.add_to(result);
  if (rebalancer_)
    result.rebalancing = rebalancer_->report();
  if (const auto* policy = result.profiles && wanted.with_cluster
                             ? plugins::queue_policy_in_use(*result.profiles, peers_.cache.nodes())
                             : nullptr)
    result.queues = policy->report(peers_.cache.nodes());
  for (const auto& pod : wanted.pods)
    if (const auto* kept = peers_.history.find(pod))
      result.kept.push_back({*kept, peers_.cache.nodes().time() - kept->time,
                             peers_.bindings.find(kept->uid) == nullptr || !peers_.cache.pending(kept->uid)});
  return result;
}

} // namespace usher::actors
