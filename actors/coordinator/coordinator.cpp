#include "usher/actors/coordinator/coordinator.hpp"

#include "usher/model/groups.hpp"
#include "usher/plugins/framework/filter_node.hpp"
#include "usher/plugins/framework/unfinished.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

using messages::binding_status;
using model::event_reason;
using outcome = messages::decision_report::result;

/// Pods are taken from the queue a batch at a time, once the binder's window has room for them all. So a more
/// urgent pod that arrives waits behind one window at most.
constexpr std::size_t pods_a_request = 32;
constexpr std::size_t change_batch = 256;
constexpr std::size_t max_unsent = 4096;

model::record_event event_about(const model::pod& pod, event_reason reason, std::string note) {
  return {model::event_subject::of(pod), reason, std::move(note)};
}

} // namespace

coordinator::coordinator(scheduler_settings settings, model::clock clock)
  : settings_(std::move(settings)), store_(settings_.profiles), meter_(std::move(clock), *settings_.profiles),
    shards_(settings_.shards), shard_meter_(settings_.shards) {
  if (settings_.adapts_shards) {
    governor_.emplace(settings_.shards);
    shards_.resize(1, store_.nodes());
  }
}

void coordinator::receive(messages::cluster_changes batch) {
  if (batch.watch)
    watches_.note(*batch.watch);
  batches_.push_back(std::move(batch));
}

void coordinator::receive(messages::queue_reply reply) {
  awaiting_queue_.reset();
  queue_has_pods_ = reply.has_more;
  std::ranges::move(reply.pods, std::back_inserter(handed_out_));
}

coordinator::outbox coordinator::advance() {
  outbox out;
  if (new_rules_ && !awaiting_queue_)
    adopt(*std::exchange(new_rules_, std::nullopt));
  if (gang_ && !rounds_.is_under_way())
    go_on_with_gang();
  if (!is_deciding()) {
    for (auto& news : std::exchange(news_, {}))
      apply(std::move(news));
    for (; !batches_.empty() && !is_congested(); batches_.pop_front(), ++out.batches_applied)
      apply(batches_.front());
    shards_.rebalance(store_.nodes());
    tend_groups();
    decide();
    if (!gang_)
      tend_groups();
  }

  ask_shards(out);
  out.queue = next_queue_request();
  if ((extended_ || gang_) && !stopping_)
    out.extenders = take_extender_calls();
  out.decisions.swap(decisions_);
  if (!rounds_.is_under_way() || to_binder_.start.size() >= bindings_a_message || to_binder_.is_pressing() ||
      work_since_orders_ >= longest_between_orders) {
    out.binder = std::exchange(to_binder_, {});
    work_since_orders_ = {};
  }
  if (!awaiting_reporter_ && to_reporter_.size() > 0) {
    awaiting_reporter_ = meter_.now();
    out.reporter = std::exchange(to_reporter_, {});
  }
  return out;
}

bool coordinator::is_idle() const {
  const bool has_pods = !has_lists() || !batches_.empty() || awaiting_queue_ || !handed_out_.empty() ||
                        !evictions_.empty() || !conditions_.empty() || !slow_bindings_.empty();
  return (stopping_ || !has_pods) && !is_deciding() && in_window_ == 0 && !awaiting_reporter_;
}

bool coordinator::may_decide() const {
  return is_leading_ && has_lists() && !stopping_ && !new_rules_ &&
         (!settings_.time_stands_still || (evictions_.empty() && slow_bindings_.empty()));
}

bool coordinator::is_congested() const {
  return shards_.is_congested() || (awaiting_queue_ && to_queue_.changes.size() > max_unsent) ||
         (awaiting_reporter_ && to_reporter_.size() > max_unsent);
}

std::optional<messages::queue_request> coordinator::next_queue_request() {
  const auto unsent = to_queue_.changes.size() + to_queue_.returned.size() + to_queue_.cleared.size();
  const auto batch = std::clamp<std::size_t>(settings_.bind_window / 4, 1, pods_a_request);
  const bool wants_pods =
    may_decide() && !is_deciding() && handed_out_.empty() && in_window_ + batch <= settings_.bind_window;
  const std::size_t worth_sending = wants_pods || !may_decide() ? 1 : change_batch;
  if (awaiting_queue_ || !(to_queue_.rules || !to_queue_.summoned.empty() || unsent >= worth_sending ||
                           (wants_pods && queue_has_pods_)))
    return std::nullopt;
  awaiting_queue_ = meter_.now();
  to_queue_.wanted = wants_pods ? batch : 0;
  return std::exchange(to_queue_, {});
}

// -- Changes ------------------------------------------------------------------------------------------------

void coordinator::apply(const messages::cluster_changes& batch) {
  for (const auto& update : batch.updates)
    std::visit([&](const auto& object) { apply(object); }, update);
  publish_changes();
  const bool was_listed = listed_.all();
  listed_ |= batch.listed;
  if (!was_listed && listed_.all())
    settings_.log.info(1, "scheduling on {} nodes, in {} shard(s)", store_.nodes().node_count(),
                       shards_.serving().size());
  if (!batch.follows_catch_up || caught_up_.all())
    return;
  caught_up_ |= batch.listed;
  if (caught_up_.all())
    settings_.log.info(1, "caught up with the cluster");
}

void coordinator::apply(const model::update<model::node>& update) {
  if (update.after)
    store_.apply(update);
  const auto& row = *store_.nodes().find(update.latest().name);
  for (const auto& placed : row.pods) {
    const auto held = bindings_.find(placed.pod->uid);
    if (held == bindings_.end())
      continue;
    reviews_.node_changed_under(placed.pod->uid);
    if (!(update.after && still_suits(*held->second.binding->rules, row, placed)))
      to_binder_.outdated.push_back(placed.pod->uid);
  }
  if (!update.after) {
    end_nominations(row, std::nullopt);
    store_.apply(update);
  }
}

void coordinator::apply(const model::update<model::object>& update) {
  groups_.observe(update);
  if (update.latest().key.kind != model::resource::finished_members || // Rules read only the successes.
      has_succeeded(update.latest()) || (update.before && has_succeeded(*update.before)))
    store_.apply(update);
}

bool coordinator::still_suits(const plugins::profile& rules, const plugins::node_info& node,
                              const plugins::placed_pod& held) const {
  try {
    const auto plan = prepare_to_filter(rules, held.pod, store_.nodes());
    const auto* own_hold = &held;
    return plan.refusal.passed() &&
           plugins::trial{rules, plan, store_.nodes(), node, {&own_hold, 1}}.filter().verdict.passed();
  } catch (const std::exception& error) { // A broken filter may cost a shard, but never the coordinator.
    settings_.log.error("a filter failed on {}: {}", held.pod->full_name(), error.what());
    return false;
  }
}

void coordinator::apply(const model::update<model::pod>& update) {
  const auto& pod = update.latest();
  store_.apply(update, conditions_.is_nomination_under_way(pod.uid));
  groups_.observe(update);
  if (update.after && pod.awaits_node() && store_.pending(pod.uid)) {
    if (auto write = conditions_.observe(update.after))
      to_reporter_.conditions.push_back(std::move(*write));
    return;
  }
  if (conditions_.forget(pod.uid))
    to_reporter_.settled.push_back(pod.uid);
  evictions_.close(pod.uid);
  if (!store_.find(pod.uid)) {
    settle_victim(pod.uid, eviction_ledger::fate::off_the_node);
    call_nominees(pod.node_name);
  } else if (pod.terminating) {
    settle_victim(pod.uid, eviction_ledger::fate::terminating);
  }
  if (bindings_.contains(pod.uid))
    to_binder_.settled.push_back({pod.uid, pod.node_name});
  if (is_leading_ && !update.before && pod.terminating && pod.node_name.empty() &&
      settings_.profiles->of(pod) != nullptr)
    to_reporter_.events.push_back(
      event_about(pod, event_reason::failed_scheduling, "skip schedule deleting pod: " + pod.full_name()));
}

void coordinator::apply(messages::binder_news news) {
  for (const auto& [pod, key, version] : news.amended)
    store_.confirm_object(pod, key, version);
  for (auto& [binding, plugin] : news.awaiting)
    reviews_.begin(std::move(binding), plugin);
  for (const auto& update : news.updates)
    apply(update);
  carry_out({.writes = std::move(news.writes)});
  publish_changes();
}

void coordinator::apply(const messages::binding_update& update) {
  const auto& binding = *update.binding;
  const auto& pod = binding.pod();
  auto& record = bindings_.at(pod.uid);
  in_window_ -= std::exchange(record.in_window, false) ? 1 : 0;
  if (update.status == binding_status::waiting)
    return;
  if (update.status == binding_status::unanswered) {
    if (const auto latest = store_.pending(pod.uid))
      report(latest, update.failure);
    record.is_in_doubt = true;
    evict_if_victim(binding.plan->pod, binding.node);
    return;
  }

  const auto ended = std::move(record);
  bindings_.erase(pod.uid);
  meter_.binding_ended(update, ended.attempt);
  reviews_.end(pod.uid);
  store_.release_objects(pod.uid);
  slow_bindings_.erase(pod.uid);
  if (update.status == binding_status::bound) {
    settings_.log.info(2, "bound {} to {}", pod.full_name(), binding.node);
    announce({binding.plan->pod, outcome::bound, binding.node});
    to_reporter_.events.push_back(
      event_about(pod, event_reason::scheduled,
                  fmt::format("Successfully assigned {} to {}", pod.full_name(), binding.node)));
    if (!ended.is_in_doubt)
      evict_if_victim(binding.plan->pod, binding.node);
    if (ended.gang)
      end_gang_binding(*ended.gang);
    return;
  }
  carry_out(unreserve(binding));
  store_.release(pod.uid);
  const auto latest = store_.pending(pod.uid);
  if (latest && settings_.profiles->of(pod) == nullptr) // Only its hold kept it ours.
    apply(model::update<model::pod>{latest, latest});
  fail(*binding.plan, ended.gang ? failure_in_gang(*ended.gang, update) : update.failure, ended.judged_at);
  if (ended.gang)
    end_gang_binding(*ended.gang);
  settle_victim(pod.uid, latest ? eviction_ledger::fate::off_the_node : eviction_ledger::fate::spared);
}

void coordinator::publish_changes() {
  for (auto& each : store_.take_changes()) {
    shards_.route(each.change);
    rounds_.notice(each.change);
    if (const auto* object = std::get_if<plugins::object_change>(&each.change))
      reviews_.object_changed(object->key());
    if (std::holds_alternative<plugins::pending_change>(each.change) || plugins::event_of(each.change) != 0)
      to_queue_.changes.push_back(std::move(each));
  }
  carry_out({.signals = reviews_.run(store_.nodes())});
}

// -- Decisions ----------------------------------------------------------------------------------------------

/// Goes on until a pod needs the shards.
void coordinator::decide() {
  while (!is_deciding() && !handed_out_.empty() && may_decide() && in_window_ < settings_.bind_window &&
         !is_congested() && !awaits_extenders() && !awaits_summoned()) {
    const auto next = std::move(handed_out_.front());
    handed_out_.pop_front();
    auto pod = store_.to_decide(next.uid);
    if (extended_ && (!pod || extended_->pod != next.uid))
      extended_.reset();
    if (!pod)
      continue;
    const auto& rules = *settings_.profiles->of(*pod);
    domain_ = {};
    if (const auto in = membership_of(rules, *pod, store_.nodes())) {
      auto alone = direct_member(rules, pod, *in, next.history);
      if (!alone) {
        extended_.reset();
        continue;
      }
      domain_ = {in->plugin.id, std::move(alone->domain)};
    } else {
      summoner_.clear();
      warn_of_ignored_group(*pod);
    }
    plugins::attempt_ptr plan;
    if (extended_ || plugins::consultation::is_needed(rules, *pod)) {
      plan = take_extended_turn(rules, pod, next.history);
    } else {
      meter_.begin(rules, next.history);
      plan = std::make_shared<const plugins::attempt>(plan_for(rules, std::move(pod), meter_));
    }
    if (!plan)
      continue;
    if (auto winner = rounds_.recall(rules, *plan, store_.nodes())) {
      shard_meter_.decided_without_round();
      conclude(plan, std::move(*winner));
    } else {
      begin_rounds(plan);
    }
  }
}

plugins::attempt coordinator::plan_for(const plugins::profile& rules, model::pod_ptr pod,
                                       plugins::stopwatch& timer) const {
  auto plan = prepare(rules, std::move(pod), store_.nodes(), timer);
  confine(plan, rules, domain_.first, domain_.second);
  return plan;
}

void coordinator::conclude(const plugins::attempt_ptr& plan, plugins::outcome result) {
  if (gang_) {
    record_for_gang(std::move(result));
    return;
  }
  const auto& rules = *settings_.profiles->of(*plan->pod);
  if (!std::holds_alternative<plugins::node_sample>(result))
    meter_.decided(*plan, result);
  if (auto* winner = std::get_if<plugins::candidate>(&result)) {
    extended_.reset();
    place({.plan = plan,
           .node = std::move(winner->node),
           .choices = std::move(winner->choices),
           .rules = {settings_.profiles, &rules}});
    return;
  }
  if (extended_) {
    consult(result);
    return;
  }
  const auto* reasons = std::get_if<plugins::diagnosis>(&result);
  const auto why = reasons != nullptr
                     ? conclude_unschedulable(rules, *plan, store_.nodes(), *reasons, meter_)
                     : plugins::failure::error(std::get<plugins::attempt_error>(result).message);
  meter_.failed(why);
  fail(*plan, why);
}

void coordinator::place(plugins::binding chosen) {
  plugins::effects asked;
  const auto refusal = reserve_and_permit(chosen, store_.nodes(), asked, meter_);
  carry_out(std::move(asked));
  if (refusal) {
    carry_out(unreserve(chosen));
    meter_.failed(*refusal);
    fail(*chosen.plan, *refusal);
    return;
  }
  hold(std::move(chosen));
  publish_changes();
}

coordinator::binding_record& coordinator::hold(plugins::binding chosen) {
  auto binding = std::make_shared<const plugins::binding>(std::move(chosen));
  const auto& pod = binding->pod();
  auto& record = bindings_[pod.uid] = {binding, store_.last_change(), meter_.current()};
  ++in_window_;
  if (conditions_.forget(pod.uid))
    to_reporter_.settled.push_back(pod.uid);
  if (binding->is_worth_announcing())
    if (auto write = conditions_.want(store_.pending(pod.uid), std::nullopt, binding->node))
      to_reporter_.conditions.push_back(std::move(*write));
  rounds_.before_hold(store_.nodes(), binding->node);
  store_.hold(pod.uid, binding->node, binding->reservations());
  rounds_.after_hold(store_.nodes(), binding->node);
  for (const auto& each : binding->holds)
    store_.hold_objects(pod.uid, each.amendments);
  if (settings_.time_stands_still && !binding->holds.empty() && binding->waits.empty())
    slow_bindings_.insert(pod.uid);
  to_binder_.start.push_back(std::move(binding));
  return record;
}

void coordinator::fail(const plugins::attempt& plan, const plugins::failure& why,
                       std::optional<std::uint64_t> held_since) {
  using messages::setback;
  carry_out(why.effects);
  if (why.nominated_node)
    store_.nominate(plan.pod->uid, *why.nominated_node);
  publish_changes();
  const auto latest = store_.pending(plan.pod->uid);
  if (!latest)
    return;
  tell_of_failure(latest, why);
  if (const auto group = group_of(*latest))
    groups_.note_failure(*group, {why.is_error ? "SchedulerError" : "Unschedulable", why.message});
  // A binding that no plugin has ended was preempted, and no hint would wake its pod.
  const bool needs_no_change = why.is_error || (held_since && why.rejected_by.plugins == 0);
  messages::returned_pod returned{
    latest->uid,
    needs_no_change      ? setback::error
    : held_since         ? setback::rejected_late
    : is_unfinished(why) ? setback::unfinished
                         : setback::rejected,
    why.rejected_by, held_since.value_or(extended_ ? extended_->judged_at : store_.last_change()),
    plan.filter_notes};
  if (why.victims.empty())
    to_queue_.returned.push_back(std::move(returned));
  else
    preempt(latest, why, std::move(returned));
}

void coordinator::tell_of_failure(const model::pod_ptr& pod, const plugins::failure& why) {
  if (!stopping_ || !why.is_error) // Such as a bind that was withheld. The next leader tries again.
    report(pod, why);
  announce({pod, why.is_error ? outcome::error : outcome::unschedulable, why.nominated_node.value_or(""),
            why.message, why.victims});
}

void coordinator::report(const model::pod_ptr& pod, const plugins::failure& why) {
  if (why.is_error)
    settings_.log.error("cannot schedule {}: {}", pod->full_name(), why.message);
  else
    settings_.log.info(2, "no node for {}: {}", pod->full_name(), why.message);
  to_reporter_.events.push_back(event_about(*pod, event_reason::failed_scheduling, why.message));
  if (auto write =
        conditions_.want(pod,
                         model::scheduling_failure{why.is_error ? "SchedulerError" : "Unschedulable",
                                                   why.message, pod->generation},
                         why.nominated_node))
    to_reporter_.conditions.push_back(std::move(*write));
}

void coordinator::announce(messages::decision_report report) {
  if (reports_decisions_)
    decisions_.push_back(report);
  recent_.add(std::move(report), meter_.now());
}

void coordinator::carry_out(plugins::effects asked) {
  std::ranges::move(asked.writes, std::back_inserter(to_reporter_.writes));
  std::ranges::move(asked.signals, std::back_inserter(to_binder_.signals));
}

} // namespace usher::actors
