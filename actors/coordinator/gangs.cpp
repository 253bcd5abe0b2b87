// The coordinator's part in a gang's turn.
//
// The first member to be handed out has the others summoned from the queue. The turn then works on a draft of
// the store, which the shards follow and the queue never hears of. Nothing else is applied or decided until
// it is over and taken back. So no other pod sees room that a gang may not keep, and no gang waits for
// another's.

#include "usher/actors/coordinator/coordinator.hpp"
#include "usher/model/groups.hpp"
#include "usher/plugins/gangs/gang_failure.hpp"

#include <algorithm>

namespace usher::actors {

using ending = plugins::gang_outcome::ending;
using messages::setback;

std::optional<plugins::go_alone> coordinator::direct_member(const plugins::profile& rules,
                                                            const model::pod_ptr& pod,
                                                            const plugins::membership& in,
                                                            messages::pod_history history) {
  const bool was_summoned = std::exchange(summoner_, {}) == pod->uid;
  if (!is_ready(rules, *pod, store_.nodes())) { // A claim may have gone since the queue let it in.
    to_queue_.returned.push_back({pod->uid, setback::error, {}, store_.last_change()});
    return std::nullopt;
  }
  if (in.group && groups_.is_unsettled(*in.group)) {
    groups_.defer(in.key, pod->uid);
    park(pod->uid, in, {});
    return std::nullopt;
  }
  auto course = muster(rules, in, pending_in(in.key, pod->uid, was_summoned), store_.nodes());
  if (auto* alone = std::get_if<plugins::go_alone>(&course))
    return std::move(*alone);
  if (const auto* held = std::get_if<plugins::stand_by>(&course)) {
    meter_.begin(rules, history);
    meter_.failed(held->why);
    fail({.pod = pod, .filter_notes = in.notes(held->note)}, held->why);
    return std::nullopt;
  }

  if (is_evicting_for(in.key)) {
    park(pod->uid, in, {.lacks_room = true});
    return std::nullopt;
  }

  auto& [who, domains] = std::get<plugins::go_together>(course);
  handed_out_.push_front({pod->uid, history});
  const auto in_hand = uids_in_hand();
  for (const auto& member : who.pending)
    if (!in_hand.contains(member->uid))
      to_queue_.summoned.push_back(member->uid);
  if (to_queue_.summoned.empty())
    begin_gang_turn({{settings_.profiles, &rules}, in, std::move(who)}, std::move(domains));
  else
    summoner_ = pod->uid;
  return std::nullopt;
}

/// After a summons, a member that has arrived since is left to its own turn. Or else a stream of them could
/// put the gang off for ever.
plugins::pending_members coordinator::pending_in(const model::object_key& group, const model::pod_uid& caller,
                                                 bool only_in_hand) const {
  return {groups_.count_ungated(group), [=, this] {
            const auto in_hand = only_in_hand ? uids_in_hand() : decltype(uids_in_hand()){};
            std::vector<model::pod_ptr> members;
            for (const auto& uid : groups_.pending_in(group))
              if (auto pod = store_.to_decide(uid);
                  pod && (!only_in_hand || uid == caller || in_hand.contains(uid)))
                members.push_back(std::move(pod));
            return members;
          }};
}

boost::unordered_flat_map<std::string_view, messages::pod_history> coordinator::uids_in_hand() const {
  boost::unordered_flat_map<std::string_view, messages::pod_history> all;
  for (const auto& [uid, history] : handed_out_)
    all.emplace(uid, history);
  return all;
}

/// Back to the queue, with no attempt to report.
void coordinator::park(const model::pod_uid& member, const plugins::membership& in,
                       plugins::gang_plugin::note why) {
  to_queue_.returned.push_back(
    {member, setback::rejected, in.refusal("").rejected_by, store_.last_change(), in.notes(std::move(why))});
}

/// Until the watch shows the victims on their way out, another turn could evict a second set.
bool coordinator::is_evicting_for(const model::object_key& group) const {
  return !evictions_.empty() && std::ranges::any_of(groups_.pending_in(group), [&](const auto& member) {
    return evictions_.holds_back(member);
  });
}

bool coordinator::awaits_summoned() const {
  return !summoner_.empty() && (awaiting_queue_ || !to_queue_.summoned.empty());
}

// -- The turn -----------------------------------------------------------------------------------------------

void coordinator::begin_gang_turn(plugins::gang_setting setting, std::vector<plugins::domain> domains) {
  setting.newest_node = [this](const std::string& name) { return store_.newest_node(name); };
  setting.log = settings_.log;
  meter_.begin(*setting.rules, handed_out_.front().history);
  const auto number = store_.mark();
  gang_ = std::make_unique<open_turn>(store_.open_draft(), std::move(setting), std::move(domains), number);
  go_on_with_gang();
}

void coordinator::go_on_with_gang() {
  if (!may_decide()) {
    abandon_gang_turn();
    return;
  }
  gang_->asked_at = meter_.now();
  const auto& rules = *gang_->turn.setting().rules;
  while (const auto plan = gang_->turn.next_attempt()) {
    pass_draft_on();
    auto winner = rounds_.recall(rules, *plan, store_.nodes());
    if (!winner) {
      rounds_.begin_among_alike(rules, plan);
      return;
    }
    record_for_gang(std::move(*winner));
  }
  pass_draft_on();
  if (gang_->turn.is_over())
    end_gang_turn();
}

void coordinator::record_for_gang(plugins::outcome result) {
  const auto* winner = std::get_if<plugins::candidate>(&result);
  const auto node = winner != nullptr ? winner->node : "";
  const auto before = gang_->draft.mark();
  if (winner != nullptr)
    rounds_.before_hold(store_.nodes(), node);
  gang_->turn.record(std::move(result));
  if (!node.empty() && gang_->draft.mark() > before)
    rounds_.after_hold(store_.nodes(), node);
  pass_draft_on();
}

void coordinator::pass_draft_on() {
  for (const auto& change : gang_->draft.take_changes()) {
    shards_.route(change);
    rounds_.notice(change);
  }
}

/// Its members are still in hand.
void coordinator::abandon_gang_turn() {
  if (!gang_)
    return;
  gang_->turn.abandon();
  pass_draft_on();
  gang_.reset();
}

void coordinator::end_gang_turn() {
  const auto ended = std::move(gang_);
  const auto& setting = ended->turn.setting();
  auto result = ended->turn.take_outcome();
  meter_.gang_decided();
  const auto how = result.how;
  const bool is_error = !result.error.empty();
  if (how == ending::placed)
    bind_gang(setting, std::move(result.members.seats));
  else
    turn_gang_away(setting, result);
  meter_.gang_ended(is_error                  ? "error"
                    : how == ending::placed   ? "scheduled"
                    : how == ending::unplaced ? "unschedulable"
                                              : "waiting_on_preemption");
}

/// The members beyond the minimum that have no seat stay in hand, and are decided next, each alone.
void coordinator::bind_gang(const plugins::gang_setting& setting, std::vector<plugins::seat> seats) {
  auto& start = to_binder_.gangs.emplace_back(messages::gang_start{.needed = setting.who.needed()});
  const auto waits_for_a_signal = [](const plugins::seat& each) {
    return std::ranges::any_of(each.chosen.waits, [](const auto& wait) { return !wait.task; });
  };
  const bool is_slow = settings_.time_stands_still && std::ranges::none_of(seats, waits_for_a_signal);
  groups_.begin_bindings(setting.in.key, seats.size());
  const auto in_hand = uids_in_hand();
  for (auto& each : seats) {
    const auto& uid = start.members.emplace_back(each.chosen.pod().uid);
    carry_out(std::move(each.asked));
    auto& record = hold(std::move(each.chosen));
    record.attempt.history = in_hand.at(uid);
    record.gang = setting.in.key;
    if (is_slow)
      slow_bindings_.insert(uid);
  }
  std::erase_if(handed_out_, [&](const auto& each) { return bindings_.contains(each.uid); });
  std::ranges::stable_partition(handed_out_, [&](const auto& each) {
    const auto pod = store_.pending(each.uid);
    return pod && group_of(*pod) == setting.in.key;
  });
  publish_changes();
}

void coordinator::turn_gang_away(const plugins::gang_setting& setting, const plugins::gang_outcome& result) {
  auto members = failures_of(setting, result);
  std::set<std::string_view> uids;
  // All nominations come first, so that no member takes another's for news.
  for (const auto& [pod, why, notes] : members) {
    uids.insert(pod->uid);
    if (why.nominated_node)
      store_.nominate(pod->uid, *why.nominated_node);
  }
  if (result.how != ending::unplaced)
    for (const auto& each : result.members.seats)
      end_nominations(*store_.nodes().find(each.chosen.node), setting.rank(), setting.in.key);
  publish_changes();
  std::erase_if(handed_out_, [&](const auto& each) { return uids.contains(each.uid); });

  // A turn may take long, so a gang that keeps being woken serves its back-off.
  const auto usual = result.how != ending::unplaced ? setback::awaits_victims
                     : result.is_unfinished         ? setback::unfinished
                     : settings_.time_stands_still  ? setback::rejected
                                                    : setback::rejected_late;
  for (auto& [pod, why, notes] : members) {
    carry_out(why.effects);
    meter_.failed(why);
    tell_of_failure(store_.pending(pod->uid), why);
    messages::returned_pod returned{pod->uid, why.is_error ? setback::error : usual, why.rejected_by,
                                    store_.last_change(), std::move(notes)};
    evict_for(store_.pending(pod->uid), why, std::move(returned));
  }
  const bool is_error = std::ranges::any_of(members, [](const auto& each) { return each.why.is_error; });
  groups_.note_failure(setting.in.key,
                       {is_error ? "SchedulerError" : "Unschedulable", summary_of(setting.who, result)});
}

// -- Afterwards ---------------------------------------------------------------------------------------------

/// If the others may be bound, the member keeps its room, so that the gang can be completed. After a few
/// tries it lets go once, in case the fault is with that node.
plugins::failure coordinator::failure_in_gang(const model::object_key& group,
                                              const messages::binding_update& update) {
  constexpr unsigned tries_on_one_node = 5;
  auto why = update.failure;
  const auto& chosen = *update.binding;
  const auto* terms = content_of<model::pod_group>(store_.nodes().objects()[group]);
  if (why.is_error && terms != nullptr && plugins::count_members_on_nodes(group, store_.nodes()) > 0 &&
      std::cmp_less(plugins::count_towards_minimum(group, store_.nodes()), terms->terms.minimum) &&
      store_.nodes().find(chosen.node) != nullptr &&
      groups_.count_failed_bind(chosen.pod().uid) % tries_on_one_node != 0)
    why.nominated_node = chosen.node;
  return why;
}

/// If none of them has come through, the gang is to hold nothing.
void coordinator::end_gang_binding(const model::object_key& group) {
  if (!groups_.end_binding(group) || plugins::count_members_on_nodes(group, store_.nodes()) > 0)
    return;
  for (const auto& uid : groups_.pending_in(group))
    if (const auto member = store_.to_decide(uid); member && !member->nominated_node.empty())
      end_nomination(uid);
}

void coordinator::tend_groups() {
  if (!is_leading_ || !has_lists() || stopping_)
    return;
  const auto& objects = store_.nodes().objects();
  // The process before this one may have ended in mid-gang, and nothing should take the rest of that room.
  if (!std::exchange(has_tended_groups_, true))
    to_queue_.summoned = groups_.of_unfinished_gangs(objects);
  auto [due, statuses] = groups_.take_news(objects, *settings_.profiles);
  std::ranges::move(due, std::back_inserter(to_queue_.cleared));
  std::ranges::move(statuses, std::back_inserter(to_reporter_.groups));
}

void coordinator::warn_of_ignored_group(const model::pod& pod) {
  if (group_of(pod) && !uses_workload_api(pod) && !std::exchange(has_warned_of_groups_, true))
    settings_.log.warning(
      "{} names a pod group, but is scheduled alone, like any other such pod: the API is not "
      "served or may not be read, or the profile has turned its plugin off",
      pod.full_name());
}

} // namespace usher::actors
