#include "usher/actors/coordinator/moves/move_tracker.hpp"

#include "usher/actors/coordinator/moves/move_record.hpp"
#include "usher/model/words.hpp"
#include "usher/plugins/runtime/filter_on_node.hpp"
#include "usher/scheduling/moves/replacement.hpp"
#include "usher/scheduling/reservations/reservation_plan.hpp"

namespace usher::actors {
namespace {

/// An eviction with no answer may still commit for so long.
constexpr auto time_in_doubt = std::chrono::seconds{70};
/// For the store to take a move, and then for a rest before the eviction.
constexpr auto longest_wait_to_evict = std::chrono::seconds{10};

bool has_left(const model::update<model::pod>& update) {
  return !update.after || update.after->finished;
}

/// Such as `, which is gone`. Empty if the target would take the pod now.
std::string cause_of_miss(const scheduling::cache& cache, model::pod replacement, const std::string& target) {
  const auto* row = cache.nodes().find(target);
  const auto* profile = cache.profiles()->of(replacement);
  if (row == nullptr || profile == nullptr)
    return row == nullptr ? ", which is gone" : "";
  replacement.node_name.clear();
  const auto pod = std::make_shared<const model::pod>(std::move(replacement));
  const auto answer =
    filter_on_node(*profile, prepare_to_filter(*profile, pod, cache.nodes()), cache.nodes(), *row).verdict;
  return answer.passed() ? "" : ": " + answer.message();
}

} // namespace

std::string move_tracker::move::progress() const {
  switch (phase) {
  case phase::storing:
  case phase::stored:
  case phase::evicting:
    return "is being evicted";
  case phase::replacing:
    return !replacement ? "waits for the replacement"
           : is_held    ? "waits for the pod to end"
                        : "waits for " + replacement->name + " to be bound";
  case phase::starting:
    break;
  }
  return replacement->details->moves->ready == model::move_facts::readiness::ready && !is_gone
           ? "waits for the pod to end"
           : "waits for " + replacement->name + " to be Ready";
}

// -- What the watch shows ----------------------------------------------------------------------------------

bool move_tracker::observe(const model::update<model::pod>& update) {
  bool is_news = false;
  for (auto& each : moves_)
    is_news |= follow(each, update);
  return is_news;
}

bool move_tracker::follow(move& each, const model::update<model::pod>& update) {
  const auto& pod = update.latest();
  if (pod.uid == each.plan.pod->uid) {
    if (has_left(update) || pod.terminating)
      note_leaving(each);
    if (has_left(update) && !std::exchange(each.is_gone, true) && each.phase > phase::evicting)
      each.deadline = std::max(each.deadline, peers_.meter.now() + timeout);
    return true;
  }
  if (each.newcomer && each.newcomer->uid == pod.uid)
    each.newcomer = has_left(update) || pod.terminating ? nullptr : update.after;
  if (each.replacement && each.replacement->uid == pod.uid) {
    each.has_lost_replacement = has_left(update) || pod.terminating;
    each.replacement = update.after ? update.after : update.before;
    return true;
  }
  if (update.before || each.replacement || each.phase < phase::evicting || !may_replace(pod, each.record))
    return false;
  (each.is_leaving ? each.replacement : each.newcomer) = update.after;
  return true;
}

void move_tracker::note_leaving(move& each) {
  // A list shows the new pod before it shows that the old one is gone.
  if (!std::exchange(each.is_leaving, true) && !each.replacement)
    each.replacement = std::exchange(each.newcomer, nullptr);
}

void move_tracker::receive(const model::evict_pod& eviction, const model::write_result& answer) {
  for (auto& each : moves_)
    if (each.plan.pod->uid == eviction.pod->uid && each.phase == phase::evicting)
      each.answer = answer;
}

// -- The steps ---------------------------------------------------------------------------------------------

void move_tracker::begin(scheduling::planned_move planned) {
  auto record = record_of(planned, peers_.cache.nodes());
  keep_room(moves_.emplace_back(move{.plan = std::move(planned),
                                     .record = std::move(record),
                                     .deadline = peers_.meter.now() + longest_wait_to_evict}));
}

void move_tracker::adopt(std::vector<model::stored_move> records) {
  const auto& cache = peers_.cache;
  for (auto& record : records) {
    if (std::ranges::any_of(moves_, [&](const move& each) { return each.record.uid == record.uid; }))
      continue;
    const auto pod = cache.find(record.uid);
    const bool is_gone = !pod || pod->finished;
    // If the pod is still running, its eviction may be on its way.
    const bool is_leaving = is_gone || pod->terminating;
    auto& added = moves_.emplace_back(
      move{.plan = plan_of(record, pod),
           .record = std::move(record),
           .phase = is_leaving ? phase::replacing : phase::evicting,
           .deadline = peers_.meter.now() + (is_leaving ? timeout : model::duration{time_in_doubt}),
           .is_adopted = true,
           .is_leaving = is_leaving,
           .is_gone = is_gone});
    if (is_leaving)
      added.replacement = find_replacement(added.record, cache);
    log_.info(0, "taking over the move of {} to {}{}", added.plan.pod->full_name(), added.plan.to,
              is_leaving ? ""
                         : ", whose eviction may yet commit within " + model::format_duration(time_in_doubt));
    keep_room(added);
  }
}

void move_tracker::evict(move& stored) {
  stored.phase = phase::evicting;
  stored.deadline = model::instant::max();
  peers_.reporter.take_move_step(model::evict_pod{stored.plan.pod});
}

void move_tracker::cancel(move& stored, std::string reason) {
  end(stored, result::cancelled, std::move(reason));
  moves_.remove_if([&](const move& each) { return &each == &stored; });
}

void move_tracker::review() {
  for (auto each = moves_.begin(); each != moves_.end();)
    each = review(*each) ? moves_.erase(each) : std::next(each);
}

bool move_tracker::review(move& each) {
  if (each.phase == phase::storing)
    return await_storage(each);
  if (const auto answer = std::exchange(each.answer, std::nullopt); answer && take_answer(each, *answer))
    return true;
  const auto& plan = each.plan;
  if (each.phase == phase::evicting && each.is_leaving) {
    each.phase = phase::replacing;
    each.deadline = peers_.meter.now() + timeout;
    const auto note =
      fmt::format("from {} to {}, for {}: {}{}{}", plan.from, plan.to, name_of(plan.goal), plan.why,
                  plan.gives_up.empty() ? "" : "; that gives up ", model::listed(plan.gives_up, 3));
    log_.info(0, "moving {} {}", plan.pod->full_name(), note);
    peers_.reporter.report_move(*plan.pod, model::event_reason::rebalancing, "Evicted to move it " + note);
  }
  if (each.phase == phase::evicting && each.deadline <= peers_.meter.now())
    return each.is_adopted ? end(each, result::cancelled, "an earlier leader has not evicted it")
                           : end(each, result::refused, "the eviction has had no answer");
  if (each.phase == phase::replacing && await_replacement(each))
    return true;
  return each.phase == phase::starting && await_readiness(each);
}

bool move_tracker::await_storage(move& each) {
  if (store_.has(each.record.uid)) {
    each.phase = phase::stored;
    each.deadline = peers_.meter.now() + longest_wait_to_evict;
    return false;
  }
  if (const auto* refusal = store_.refusal())
    return refuse(each, *refusal, "usher " + store_.problem(),
                  "grant get, create and patch on a ConfigMap of that name");
  return each.deadline <= peers_.meter.now() &&
         end(each, result::cancelled,
             store_.problem().empty() ? "storing it has had no answer" : "usher " + store_.problem());
}

bool move_tracker::take_answer(move& each, const model::write_result& answer) {
  if (answer.succeeded())
    note_leaving(each);
  else if (answer.unknown)
    each.deadline = peers_.meter.now() + time_in_doubt;
  if (answer.unknown || each.is_leaving)
    return false;
  if (answer.status == 404 || answer.status == 409 || answer.withheld)
    return end(each, result::cancelled, answer.message);
  return refuse(each, answer, "the API server has refused: " + answer.message, "grant that right");
}

/// No later plan mends a lack of the right.
bool move_tracker::refuse(move& each, const model::write_result& answer, std::string_view reason,
                          std::string_view remedy) {
  return answer.status == 403 && answer.message.find("is forbidden: User ") != std::string::npos
           ? end(each, result::failed,
                 fmt::format("{}; {}, as in deploy/rebalance-role.yaml", reason, remedy))
           : end(each, result::refused, std::string{reason});
}

/// A process that has just started may have yet to read the owner.
bool move_tracker::is_still_wanted(const move& each) const {
  const auto* owner = scheduling::owner_of(*each.plan.pod, peers_.cache.nodes());
  return owner != nullptr ? !owner->makes_no_pods && owner->replicas >= each.record.replicas
                          : each.record.replicas == 0 || each.is_adopted;
}

bool move_tracker::is_replaced_unseen(const move& each) const {
  return each.is_adopted && each.is_leaving && !each.replacement &&
         owners_.has_all_placed(*each.plan.pod, peers_.cache.nodes());
}

bool move_tracker::await_replacement(move& each) {
  if (each.has_lost_replacement && each.replacement->node_name.empty()) { // Another will come, if wanted.
    each.replacement = nullptr;
    each.has_lost_replacement = each.is_held = false;
  }
  if (const auto& bound = each.replacement; bound && !bound->node_name.empty()) {
    if (bound->node_name != each.plan.to)
      return end(each, result::failed,
                 fmt::format("its replacement {} has landed on {}, and not on {}{}", bound->name,
                             bound->node_name, each.plan.to,
                             cause_of_miss(peers_.cache, *bound, each.plan.to)));
    each.phase = phase::starting;
    each.deadline = peers_.meter.now() + timeout;
  } else if (!bound && !is_still_wanted(each)) {
    return end(each, result::cancelled, "its owner wants no replacement");
  } else if (each.is_gone && is_replaced_unseen(each)) {
    return end(each, result::cancelled, "its replacement was bound to another node meanwhile");
  } else if (each.deadline <= peers_.meter.now()) {
    const auto waited = model::format_duration(timeout);
    return end(each, each.is_adopted && !bound ? result::cancelled : result::failed,
               !each.is_gone && (each.is_held || !bound)
                 ? "it has not ended or been replaced within " + waited
               : !bound ? "no replacement has come within " + waited
                        : fmt::format("its replacement {} has got no node within {}{}{}", bound->name, waited,
                                      bound->failure.message.empty() ? "" : ": ", bound->failure.message));
  }
  if (each.is_gone)
    release_replacement(each);
  keep_room(each);
  return false;
}

bool move_tracker::await_readiness(move& each) {
  const auto& name = each.replacement->name;
  const bool is_ready = each.replacement->details->moves->ready == model::move_facts::readiness::ready;
  const auto now = peers_.meter.now();
  if (!is_ready) {
    each.available_at.reset();
  } else if (!each.available_at) {
    const auto* owner = scheduling::owner_of(*each.plan.pod, peers_.cache.nodes());
    each.available_at = now + std::chrono::seconds{owner != nullptr ? owner->min_ready_seconds : 0};
  }
  if (now < each.available_at && !each.has_lost_replacement)
    return false;
  const bool is_late = each.deadline <= now;
  const bool may_have_ended_well =
    each.has_lost_replacement && each.replacement->details->moves->runs_to_completion;
  if ((is_ready && (each.is_gone || is_late || each.has_lost_replacement)) || may_have_ended_well)
    return end(each, result::moved, "");
  if (each.has_lost_replacement)
    return end(each, is_still_wanted(each) && !each.is_adopted ? result::failed : result::cancelled,
               "its replacement " + name + " has ended before it was Ready");
  return is_late &&
         end(each, result::failed,
             fmt::format("its replacement {} is not Ready after {}", name, model::format_duration(timeout)));
}

bool move_tracker::end(move& each, result how, std::string reason) {
  release_replacement(each);
  if (!each.reservation.empty())
    peers_.cache.reserve(each.reservation, {});
  ended_.push_back({each.plan, how, std::move(reason), each.replacement});
  return true;
}

// -- The replacement's room --------------------------------------------------------------------------------

/// It is kept in the name of the pod until there is a replacement, and not while that is assumed.
void move_tracker::keep_room(move& each) {
  auto& cache = peers_.cache;
  const auto* target = cache.nodes().find(each.plan.to);
  const auto& older = *each.plan.pod;
  const auto& named = each.replacement ? *each.replacement : older;
  const bool is_needed = target != nullptr && !is_replaced_unseen(each) &&
                         (!each.replacement || (named.node_name.empty() && cache.node_of(named.uid).empty()));
  scheduling::reservation_plan room{{model::resource::pods, named.namespace_name, named.name},
                                    model::room_reservation::purpose::moved_pod};
  const auto id = is_needed ? room.terms().id() : "";
  if (id == each.reservation)
    return;
  if (is_needed) {
    const auto coming = each.replacement
                          ? named
                          : scheduling::replacement_of(older, scheduling::owner_of(older, cache.nodes()));
    room.add_member(coming, *target->node);
    cache.reserve(id, room.placeholders(coming, false));
  }
  if (const auto earlier = std::exchange(each.reservation, id); !earlier.empty())
    cache.reserve(earlier, {});
}

void move_tracker::release_replacement(move& each) {
  if (std::exchange(each.is_held, false) && peers_.cache.pending(each.replacement->uid))
    peers_.queue.requeue({.uid = each.replacement->uid,
                          .reason = messages::requeue_reason::none,
                          .judged_at = peers_.cache.last_change()});
}

model::pod_ptr move_tracker::steer(model::pod_ptr pod, bool may_wait) {
  move* own = nullptr;
  for (auto& each : moves_) {
    if (each.is_leaving && !each.replacement && each.phase >= phase::evicting &&
        may_replace(*pod, each.record) && own == nullptr && !is_replacement(pod->uid))
      each.replacement = peers_.cache.pending(pod->uid);
    if (each.replacement && each.replacement->uid == pod->uid)
      own = &each;
    keep_room(each);
  }
  peers_.publish_changes();
  const auto& nodes = peers_.cache.nodes();
  const auto* target = own != nullptr ? nodes.find(own->plan.to) : nullptr;
  if (target == nullptr)
    return pod;
  auto nominated = std::make_shared<model::pod>(*pod);
  nominated->nominated_node = own->plan.to;
  if (!may_wait || own->is_gone)
    return nominated;
  const auto& profile = *peers_.cache.profiles()->of(*pod);
  own->is_held =
    !filter_on_node(profile, prepare_to_filter(profile, nominated, nodes), nodes, *target).verdict.passed();
  return own->is_held ? nullptr : nominated;
}

bool move_tracker::is_replacement(const model::pod_uid& uid) const {
  return std::ranges::any_of(
    moves_, [&](const move& each) { return each.replacement && each.replacement->uid == uid; });
}

} // namespace usher::actors
