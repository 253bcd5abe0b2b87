#include "usher/actors/elector/election.hpp"

#include <algorithm>
#include <utility>

namespace usher::actors {
namespace {

using messages::standing;

constexpr unsigned max_failures_in_resigning = 3;
/// After the last slow write. Meanwhile a crash takes longer to recover from.
constexpr std::chrono::minutes long_terms_for{1};

} // namespace

election::election(election_settings settings, model::logger log)
  : settings_(std::move(settings)), log_(std::move(log)),
    random_(std::hash<std::string>{}(settings_.identity)) {}

void election::receive(messages::lease_reply reply, model::instant now) {
  check_permit(now);
  const auto finished = std::exchange(errand_, errand::none);
  if (is_over())
    return;
  if (finished == errand::read && (reply.result.succeeded() || reply.result.status == 404)) {
    on_read(std::move(reply), now);
  } else if (!reply.result.succeeded()) {
    on_failure(reply.result, now);
  } else if (finished == errand::claim) {
    on_claimed(std::move(reply.lease), now);
  } else {
    log_.info(0, "released the Lease {}", settings_.full_name());
    become({standing::resigned});
  }
}

void election::receive(const messages::lease_changed& nudge) {
  was_nudged_ |= nudge.holder != settings_.identity;
}

void election::receive(messages::slow_writes news, model::instant now) {
  // Two periods, so that a write has its time even just before a renewal is answered.
  long_term_ = news.needed + 2 * settings_.times.retry_period;
  if (!leads() || now >= alive_until_ || long_term_ <= settings_.times.lease_duration)
    return;
  if (now < std::exchange(long_terms_until_, now + long_terms_for))
    return;
  log_.warning("writes are slow, as with a webhook that does not answer; lengthening the Lease {} to {}",
               settings_.full_name(), model::format_duration(long_term_));
  due_ = now;
}

void election::receive(messages::confirm_alive news, model::instant now) {
  if (now >= std::exchange(alive_until_, news.until) && now < news.until)
    due_ = now;
}

void election::contend() {
  contends_ = true;
  due_ = std::min(due_, free_from_);
}

void election::resign(std::optional<model::handover> for_successor) {
  for_successor_ = for_successor;
  is_resigning_ = true;
  failures_ = 0;
}

void election::on_read(messages::lease_reply reply, model::instant now) {
  is_current_ = true;
  due_ = now;
  const auto before =
    std::exchange(known_, reply.result.succeeded() ? std::move(reply.lease) : model::lease{});
  had_rival_ |= !known_.spec.holder.empty() || (status_.standing != standing::undecided &&
                                                known_.resource_version != before.resource_version);
  if (!reply.result.succeeded()) {
    // Its holder has not noticed yet, so its term runs on. It may have renewed since we last looked.
    if (!before.spec.holder.empty() && before.spec.holder != settings_.identity)
      free_from_ = now + std::chrono::seconds{before.spec.duration_seconds};
  } else if (leads() && !is_ours()) {
    log_.error("lost the Lease {}: its holder is now {}", settings_.full_name(),
               model::quoted(known_.spec.holder));
    become({standing::deposed});
    return;
  } else if (is_ours() || known_.spec.holder.empty()) {
    free_from_ = now;
  } else if (known_.spec != before.spec) {
    free_from_ = now + std::chrono::seconds{known_.spec.duration_seconds};
    if (known_.spec.holder != before.spec.holder)
      log_.info(0, "standing by, as {} holds the Lease {}", known_.spec.holder, settings_.full_name());
  }
  if (now < free_from_ || !wants_lease(now)) {
    failures_ = 0;
    wait_for_another_round(now);
  }
}

void election::on_claimed(model::lease lease, model::instant now) {
  const auto& times = settings_.times;
  known_ = std::move(lease);
  is_current_ = true;
  failures_ = 0;
  due_ = now < long_terms_until_ && term_ < long_term_ ? now : sent_at_ + times.retry_period;
  // client-go waits one period and then tries until the deadline. That must not use up the whole term.
  const auto until = sent_at_ + times.renew_deadline +
                     std::min(times.retry_period, (times.lease_duration - times.renew_deadline) / 2);
  if (now >= until) // The answer is too old to act on.
    return;
  if (!leads())
    log_.info(0, "acquired the Lease {} as {}", settings_.full_name(), settings_.identity);
  become({standing::leading,
          {until, sent_at_ + term_},
          had_rival_,
          {settings_.full_name() + ' ' + known_.uid, known_.spec.transitions},
          inherited_});
}

void election::on_failure(const model::write_result& result, model::instant now) {
  is_current_ = false;
  had_rival_ = true;                              // For all we know.
  if (++failures_ == 1 && result.status == 409) { // Someone else was quicker, or an answer of ours was lost.
    due_ = now;
    return;
  }
  log_.warning("cannot {} the Lease {}: {}",
               is_resigning_ ? "release"
               : leads()     ? "renew"
                             : "acquire",
               settings_.full_name(), result.message);
  if (leads())
    due_ = now + settings_.times.retry_period / 4;
  else
    wait_for_another_round(now);
}

void election::wait_for_another_round(model::instant now) {
  const auto period = settings_.times.retry_period;
  due_ = now + period + period * static_cast<int>(random_() % 1200) / 1000;
  if (free_from_ > now)
    due_ = std::min(due_, free_from_);
  if (status_.standing == standing::undecided)
    become({standing::standing_by});
}

election::outbox election::advance(model::timestamp wall_time, model::instant now) {
  check_permit(now);
  outbox out;
  if (!is_over() && errand_ == errand::none) {
    if (is_resigning_ &&
        (!has_claimed_ || (is_current_ && !is_ours()) || failures_ >= max_failures_in_resigning)) {
      become({standing::resigned});
    } else if (is_resigning_ || was_nudged_ || now >= due_) {
      const bool may_write =
        !std::exchange(was_nudged_, false) && wants_lease(now) && is_current_ && now >= free_from_;
      term_ = term_to_claim(now);
      errand_ = !may_write ? errand::read : is_resigning_ ? errand::release : errand::claim;
      out.request = !may_write      ? messages::lease_request{}
                    : is_resigning_ ? release(wall_time)
                                    : claim(wall_time);
      out.request->limit = std::max<model::duration>(1s, settings_.times.renew_deadline / 2);
      has_claimed_ |= errand_ == errand::claim;
      inherited_ = errand_ == errand::claim && !is_ours() ? known_.handover : inherited_;
      sent_at_ = now;
    }
  }
  if (std::exchange(has_news_, false))
    out.news = status_;
  return out;
}

std::optional<model::instant> election::next_deadline() const {
  const auto soonest = std::min(errand_ == errand::none ? due_ : model::instant::max(),
                                leads() ? leads_until() : model::instant::max());
  return is_over() || soonest == model::instant::max() ? std::nullopt : std::optional{soonest};
}

model::duration election::term_to_claim(model::instant now) const {
  const auto usual = settings_.times.lease_duration;
  if (!leads())
    return usual;
  // Writes that are under way count on the end that they were told.
  return std::max({usual, status_.permit.lease_ends - now, now < long_terms_until_ ? long_term_ : usual});
}

messages::lease_request election::claim(model::timestamp wall_time) const {
  auto next = known_;
  next.handover.reset();
  auto& spec = next.spec;
  spec.holder = settings_.identity;
  spec.duration_seconds = static_cast<std::int32_t>(std::chrono::ceil<std::chrono::seconds>(term_).count());
  spec.renew_time = model::format_micro_time(wall_time);
  if (!is_ours()) {
    spec.acquire_time = spec.renew_time;
    spec.transitions += next.resource_version.empty() || spec.transitions == INT32_MAX ? 0 : 1;
  }
  return {.write = std::move(next), .event = leads() ? "" : settings_.identity + " became leader"};
}

messages::lease_request election::release(model::timestamp wall_time) const {
  auto next = known_;
  const auto time = model::format_micro_time(wall_time);
  next.spec = {"", 1, time, time, next.spec.transitions};
  next.handover = for_successor_;
  return {.write = std::move(next), .event = settings_.identity + " stopped leading"};
}

model::instant election::leads_until() const {
  return alive_until_ == model::instant::min() ? status_.permit.lease_ends : status_.permit.until;
}

void election::check_permit(model::instant now) {
  if (!leads() || now < leads_until())
    return;
  log_.error("lost the Lease {}: {}", settings_.full_name(),
             now < alive_until_ || alive_until_ == model::instant::min() ? "it was not renewed in time"
                                                                         : "the scheduling cycle is stuck");
  become({standing::deposed});
}

void election::become(messages::leadership status) {
  status_ = std::move(status);
  has_news_ = true;
}

} // namespace usher::actors
