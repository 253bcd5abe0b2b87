#include "usher/actors/coordinator/scheduling_cycle.hpp"

#include "usher/actors/coordinator/assume.hpp"
#include "usher/model/objects/group_membership.hpp"

#include <algorithm>

namespace usher::actors {

using pod_phase = scheduling::pod_cycle::phase;

namespace {

void count_preemption(cycle_meter& meter, const plugins::profile& profile,
                      const scheduling::gang_outcome& result) {
  using enum scheduling::gang_outcome::ending;
  const auto preempts_by_default = [&](const auto& each) {
    return profile.name_of(each.id) == "DefaultPreemption";
  };
  if (result.how == placed || result.is_unfinished || !result.error.empty() ||
      std::ranges::none_of(profile.post_filter, preempts_by_default))
    return;
  std::size_t victims = 0;
  for (const auto& each : result.members.assigned)
    victims += each.victims.size();
  meter.gang_preempted(result.how == unplaced ? std::nullopt : std::optional{victims});
}

} // namespace

scheduling_cycle::one_gang::one_gang(scheduling::cache& cache, pod_group_manager::gathered gang)
  : number(cache.mark()), transaction(cache.begin_transaction()),
    cycle(std::move(gang.setting), std::move(gang.domains), transaction) {}

scheduling_cycle::scheduling_cycle(clients& peers, pod_group_manager& groups, deferred_pods& deferred,
                                   const preemption_tracker& preemption, failure_handler& failures,
                                   const std::unique_ptr<rebalancer>& moves, run_policy policy,
                                   model::logger log)
  : peers_(peers), groups_(groups), deferred_(deferred), preemption_(preemption), failures_(failures),
    rebalancer_(moves),
    policy_(policy), context_{&peers.cache.nodes(),
                              [&peers](const std::string& name) { return peers.cache.newest_node(name); },
                              std::move(log), &peers.meter} {}

void scheduling_cycle::schedule_pods() {
  while (may_go_on()) {
    if (auto* current = std::get_if<one_pod>(&state_))
      resume_pod(*current);
    else if (!begin_next())
      return;
  }
}

bool scheduling_cycle::may_go_on() const {
  const auto& queue = peers_.queue;
  if (freezes_cache())
    return false;
  if (const auto* current = std::get_if<one_pod>(&state_)) {
    if (current->cycle.current_phase() == pod_phase::awaiting_extenders &&
        peers_.cache.pending(current->cycle.pod()->uid))
      return false;
  } else if (std::holds_alternative<collecting_gang>(state_)) {
    if (queue.waiting_since() || queue.has_uids_to_pop())
      return false;
  } else if (queue.popped().empty() && deferred_.empty()) {
    return false;
  }
  return peers_.bindings.has_room_for(1) && !peers_.is_congested() && !waits_for_earlier_pod();
}

bool scheduling_cycle::waits_for_earlier_pod() const {
  return !policy_.overlaps_pods && (preemption_.is_evicting() || peers_.bindings.holds_others_back());
}

void scheduling_cycle::record(plugins::outcome&& result) {
  if (auto* gang = std::get_if<one_gang>(&state_))
    record_for_gang(*gang, std::move(result));
  else
    record_for_pod(std::get<one_pod>(state_), std::move(result));
}

void scheduling_cycle::receive(const messages::extender_answered& answer) {
  if (auto* pod = std::get_if<one_pod>(&state_); pod != nullptr && pod->began_at == answer.cycle)
    pod->cycle.receive(answer.extender, answer.reply);
  else if (auto* gang = std::get_if<one_gang>(&state_); gang != nullptr && gang->number == answer.cycle)
    gang->cycle.receive(answer.extender, answer.reply);
}

std::vector<scheduling_cycle::extender_call> scheduling_cycle::take_extender_calls() {
  std::vector<extender_call> calls;
  const auto take_from = [&](auto& cycle, std::uint64_t number) {
    for (auto& call : cycle.take_calls())
      calls.push_back({number, std::move(call)});
  };
  if (auto* pod = std::get_if<one_pod>(&state_); pod != nullptr && pod->began_at)
    take_from(pod->cycle, *pod->began_at);
  else if (auto* gang = std::get_if<one_gang>(&state_))
    take_from(gang->cycle, gang->number);
  return calls;
}

void scheduling_cycle::abandon() {
  peers_.shards.abandon();
  if (const auto* pod = std::get_if<one_pod>(&state_)) {
    peers_.queue.put_first({pod->cycle.pod()->uid, peers_.meter.current().history});
  } else if (auto* gang = std::get_if<one_gang>(&state_)) {
    gang->cycle.abandon();
    publish_transaction(*gang);
  }
  state_.emplace<idle>();
}

std::optional<model::instant> scheduling_cycle::waiting_since() const {
  if (!peers_.shards.is_asking()) // A slow extender is no fault of this process.
    return std::nullopt;
  if (const auto* gang = std::get_if<one_gang>(&state_))
    return gang->resumed_at;
  return std::get<one_pod>(state_).resumed_at.value_or(peers_.meter.current().started_at);
}

// -- One pod ------------------------------------------------------------------------------------------------

bool scheduling_cycle::begin_next() {
  auto& queue = peers_.queue;
  const bool is_between_cycles = is_idle();
  if (policy_.has_timers && is_between_cycles && !queue.popped().empty() &&
      queue.give_back_if_late(peers_.cache.last_change()))
    return true;
  if (is_between_cycles && !deferred_.empty())
    deferred_.give_turn();
  if (queue.popped().empty()) { // If members were being collected, they are gone.
    state_.emplace<idle>();
    return !is_between_cycles;
  }
  auto next = queue.take_next();
  auto pod = peers_.cache.to_decide(next.uid);
  if (!pod)
    return true;
  const auto& profiles = peers_.cache.profiles();
  const auto& profile = *profiles->of(*pod);
  const bool is_plain = pod->job() == nullptr && !group_of(*pod);
  if (!is_plain && is_between_cycles && deferred_.defer(profile, *pod, next))
    return true;
  if (rebalancer_)
    pod = rebalancer_->steer(std::move(pod), is_between_cycles);
  if (!pod)
    return true;
  auto within = is_plain ? std::nullopt : admit(profile, pod, next.history);
  if (!is_plain && !within)
    return true;

  peers_.meter.begin(profile, next.history);
  auto& current = state_.emplace<one_pod>(
    context_, std::shared_ptr<const plugins::profile>{profiles, &profile}, std::move(pod));
  if (within)
    current.cycle.update(current.cycle.pod(), std::move(*within));
  if (current.cycle.extenders() != nullptr)
    current.began_at = peers_.cache.mark();
  find_node(current);
  return true;
}

/// Extenders have answered, or a worker was lost. Changes have been applied since, to the pod too.
void scheduling_cycle::resume_pod(one_pod& current) {
  auto pod = peers_.cache.to_decide(current.cycle.pod()->uid);
  if (!pod) {
    state_.emplace<idle>();
    return;
  }
  if (rebalancer_)
    pod = rebalancer_->steer(std::move(pod), false);
  auto within = admit(current.cycle.profile(), pod, peers_.meter.current().history);
  if (!within)
    return;
  current.cycle.update(std::move(pod), std::move(*within));
  current.resumed_at = peers_.meter.now();
  if (current.cycle.is_over())
    finish_pod(current);
  else
    find_node(current);
}

std::optional<plugins::confinement> scheduling_cycle::admit(const plugins::profile& profile,
                                                            const model::pod_ptr& pod,
                                                            messages::pod_history history) {
  if (!group_of(*pod))
    return plugins::confinement{};
  const auto* collected = std::get_if<collecting_gang>(&state_);
  auto admission =
    groups_.admit(profile, pod, history, collected != nullptr && collected->member == pod->uid);
  if (auto* within = std::get_if<plugins::confinement>(&admission))
    return std::move(*within);
  if (auto* gang = std::get_if<pod_group_manager::gathered>(&admission)) {
    gang->setting.context = {context_.cluster, context_.newest_node, context_.log}; // Members are not timed.
    gang->setting.may_leave_placements = true;
    peers_.meter.begin(profile, history);
    if (!gang->domains.front().label.key.empty()) {
      peers_.meter.domains_generated(gang->domains.size());
      gang->setting.on_domain_tried = [this](bool takes_minimum) {
        peers_.meter.domain_tried(takes_minimum);
      };
    }
    run_gang(state_.emplace<one_gang>(peers_.cache, std::move(*gang)));
  } else if (std::holds_alternative<pod_group_manager::collecting>(admission)) {
    state_ = collecting_gang{pod->uid};
  } else {
    state_.emplace<idle>();
  }
  return std::nullopt;
}

void scheduling_cycle::find_node(one_pod& current) {
  auto& shards = peers_.shards;
  const auto attempt = current.cycle.next_attempt();
  shards.want_scores(peers_.history.wants_scores(peers_.meter.current().started_at));
  if (auto winner = shards.recall(current.cycle.profile(), *attempt)) {
    shards.count_recalled();
    record_for_pod(current, std::move(*winner));
    return;
  }
  shards.ask(*peers_.cache.profiles(), attempt, pods_after(*attempt->pod));
}

/// Those that are to share its round. With no worker that repays only a row of its replicas.
std::vector<model::pod_ptr> scheduling_cycle::pods_after(const model::pod& current) {
  constexpr std::size_t shortest_row = 4;
  const auto& popped = peers_.queue.popped();
  const bool needs_row = !peers_.shards.has_workers();
  const auto is_replica = [&](std::size_t position) {
    const auto pod = peers_.cache.pending(popped[position].uid);
    return pod && are_replicas(*pod, current);
  };
  if (needs_row && (popped.size() < shortest_row || !is_replica(shortest_row - 1) || !is_replica(0)))
    return {};
  std::vector<model::pod_ptr> following;
  const auto reach = std::min(peers_.shards.choose_look_ahead(), popped.size());
  following.reserve(reach);
  for (std::size_t i = 0; i < reach; ++i)
    if (auto pod = peers_.cache.to_decide(popped[i].uid))
      following.push_back(std::move(pod));
  return following;
}

void scheduling_cycle::record_for_pod(one_pod& current, plugins::outcome&& result) {
  if (!std::holds_alternative<plugins::best_nodes>(result))
    peers_.meter.decided(*current.cycle.attempt(), result);
  if (std::holds_alternative<plugins::candidate>(result))
    current.summary = take_summary(peers_.meter.current().started_at);
  current.cycle.record(std::move(result));
  if (current.cycle.is_over())
    finish_pod(current);
}

void scheduling_cycle::finish_pod(one_pod& current) {
  auto& cycle = current.cycle;
  const bool has_node = cycle.current_phase() == pod_phase::node_chosen;
  if (has_node)
    peers_.carry_out(cycle.reserve());
  if (cycle.current_phase() == pod_phase::reserved) {
    binding_tracker::record begun{.binding = std::make_shared<const plugins::binding>(cycle.take_binding()),
                                  .judged_at = peers_.cache.last_change(),
                                  .attempt = peers_.meter.current()};
    if (const auto& within = cycle.confinement(); !within.domain.key.empty() || !within.paths.empty())
      begun.within = std::make_shared<const plugins::confinement>(within);
    assume_pod(peers_, *begun.binding);
    start_binding(peers_, std::move(begun), current.summary, policy_);
    peers_.publish_changes();
  } else {
    failed_attempt failed{cycle.pod()->uid, cycle.take_failure(), cycle.attempt()->filter_notes,
                          has_node ? std::nullopt : current.began_at};
    peers_.meter.failed(failed.why);
    note_wasted_time();
    failures_.handle(std::move(failed));
  }
  state_.emplace<idle>();
}

void scheduling_cycle::note_wasted_time() {
  if (const auto& [history, started_at] = peers_.meter.current(); policy_.has_timers && history.attempts > 1)
    peers_.queue.note_failed_retry(peers_.meter.now() - started_at);
}

scheduling::decision_summary scheduling_cycle::take_summary(model::instant began_at) {
  auto summary = peers_.shards.take_summary();
  peers_.history.count_work(summary, began_at);
  return summary;
}

// -- One gang -----------------------------------------------------------------------------------------------

void scheduling_cycle::resume_gang(bool may_schedule) {
  auto* current = std::get_if<one_gang>(&state_);
  if (current == nullptr || peers_.shards.is_asking())
    return;
  if (may_schedule)
    run_gang(*current);
  else
    abandon();
}

void scheduling_cycle::run_gang(one_gang& current) {
  current.resumed_at = peers_.meter.now();
  const auto& setting = current.cycle.setting();
  while (const auto attempt = current.cycle.next_attempt()) {
    publish_transaction(current);
    peers_.shards.want_scores(peers_.history.wants_scores(current.resumed_at));
    auto winner = peers_.shards.recall(*setting.profile, *attempt);
    if (!winner) {
      peers_.shards.ask_for_member(*setting.profile, attempt);
      return;
    }
    record_for_gang(current, std::move(*winner));
  }
  publish_transaction(current);
  if (!current.cycle.is_over())
    return;
  auto result = current.cycle.take_outcome();
  count_preemption(peers_.meter, *setting.profile, result);
  if (result.how != scheduling::gang_outcome::ending::placed)
    note_wasted_time();
  groups_.finish(setting, current.cycle.take_domains(), std::move(result), current.transaction);
  state_.emplace<idle>();
}

void scheduling_cycle::record_for_gang(one_gang& current, plugins::outcome&& result) {
  const auto* winner = std::get_if<plugins::candidate>(&result);
  const auto node = winner != nullptr ? winner->node : "";
  const auto before = current.transaction.mark();
  if (winner != nullptr)
    peers_.shards.before_assume(node);
  auto summary = winner != nullptr ? take_summary(current.resumed_at) : scheduling::decision_summary{};
  current.cycle.record(std::move(result), std::move(summary));
  if (!node.empty() && current.transaction.mark() > before)
    peers_.shards.after_assume(node);
  else if (!node.empty())
    peers_.shards.not_assumed();
  publish_transaction(current);
}

void scheduling_cycle::publish_transaction(one_gang& current) {
  for (const auto& change : current.transaction.take_changes())
    peers_.shards.tell(change);
}

} // namespace usher::actors
