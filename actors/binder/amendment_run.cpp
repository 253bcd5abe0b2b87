#include "usher/actors/binder/amendment_run.hpp"

#include <utility>

namespace usher::actors {

using namespace std::chrono_literals;

void amendment_run::rebase(const model::object_ptr& known) {
  if (known && known->uid == what_.base->uid && model::is_older(what_.base->version, known->version))
    what_.base = known;
  if (auto outcome = amended(what_.base, what_.change); !outcome.result)
    fail(std::move(outcome.refusal));
}

void amendment_run::call_off() {
  is_called_off_ = true;
  if (is_in_doubt())
    stage_ = stage::reading;
  else if (!is_over())
    stage_ = stage::failed;
}

model::write amendment_run::next(model::instant now) {
  sent_at_ = now;
  if (stage_ == stage::reading)
    return model::read_object{what_.base->key};
  ++writes_;
  return what_;
}

void amendment_run::receive(const model::write_result& result, model::instant now) {
  if (result.succeeded())
    on_object(result.object, now);
  else
    on_failure(result, now);
}

void amendment_run::on_object(const model::object_ptr& latest, model::instant now) {
  if (is_not_created(*what_.base) ? latest->controller_uid != what_.base->controller_uid
                                  : latest->uid != what_.base->uid) {
    fail(latest->key.text() + " has been replaced");
    return;
  }
  const bool has_moved = std::exchange(what_.base, latest)->version != latest->version;
  if (has_moved || sent_at_ >= in_doubt_until_)
    in_doubt_until_.reset();
  auto [wanted, refusal] = amended(latest, what_.change);
  if (!wanted) {
    fail(std::move(refusal));
  } else if (wanted == latest) {
    in_doubt_until_.reset();
    stage_ = stage::in_effect;
  } else if (!is_called_off_ && (has_moved || may_repeat_) && writes_ <= max_failures) {
    stage_ = stage::writing; // One write more than failures, for the finalizer or the creation.
  } else if (is_in_doubt()) {
    read_later(now);
  } else {
    fail(problem_.empty() ? "the API server drops the changes to " + latest->key.text() : problem_);
  }
}

void amendment_run::on_failure(const model::write_result& result, model::instant now) {
  if (stage_ == stage::writing) {
    problem_ = result.message;
    may_repeat_ = result.transient() || result.status == 409;
    if (result.unknown)
      in_doubt_until_ = now + request_lifetime;
  }
  if (result.status == 404)
    fail(is_not_created(*what_.base) ? problem_ : result.message);
  else if (!is_in_doubt() && (result.withheld || reads_ >= max_failures))
    fail(problem_);
  else
    read_later(now);
}

void amendment_run::read_later(model::instant now) {
  stage_ = stage::reading;
  if (reads_++ > 0)
    due_at_ = now + model::back_off(10ms, 10s, reads_);
}

void amendment_run::fail(std::string problem) {
  problem_ = std::move(problem);
  in_doubt_until_.reset();
  stage_ = stage::failed;
}

} // namespace usher::actors
