// The binder's part in amending volumes and claims. Cycles that amend the same object take turns, each on the
// version that the last one left, as they would otherwise all conflict.

#include "usher/actors/binder/binder.hpp"

namespace usher::actors {

void binder::start_amending(cycle& run, model::amend_object what) {
  turns_[what.base->key].pods.push_back(run.binding->pod().uid);
  run.amending = std::make_unique<amendment_run>(std::move(what));
  run.has_turn = false;
}

bool binder::go_on_amending(cycle& run, model::instant now) {
  auto& work = *run.amending;
  const auto& turn = turns_.at(work.what().base->key);
  if (!run.has_turn && turn.pods.front() == run.binding->pod().uid) {
    run.has_turn = true;
    work.rebase(turn.latest);
  }
  if (!run.is_undoing && run.is_ending())
    work.call_off();

  if (work.is_over())
    end_amending(run);
  else if (run.has_turn && work.due_at() <= now)
    send(run, work.next(now));
  else
    return false;
  return true;
}

void binder::end_amending(cycle& run) {
  const auto work = std::move(run.amending);
  const auto& uid = run.binding->pod().uid;
  const auto& [latest, change, undo] = work->what();

  const auto turn = turns_.find(latest->key);
  auto& pods = turn->second.pods;
  std::erase(pods, uid);
  if (pods.empty()) {
    turns_.erase(turn);
  } else if (run.has_turn) {
    turn->second.latest = latest;
    have_turn_.push_back(pods.front());
  }

  if (run.is_undoing)
    return;
  if (work->is_in_effect()) {
    out_.news.amended.push_back({uid, latest->key, latest->version});
    if (undo)
      run.undo.push_back({latest, *undo});
  } else if (!run.doomed) {
    run.doomed =
      conclude_rejected(*run.profile, "PreBind", run.writer, plugins::verdict::error(work->problem()));
  }
}

void binder::pass_turns(model::instant now) {
  while (!have_turn_.empty())
    for (const auto& uid : std::exchange(have_turn_, {}))
      if (const auto found = cycles_.find(uid); found != cycles_.end())
        drive(found->second, now);
}

} // namespace usher::actors
