#include "usher/scheduling/cycle/pod_cycle.hpp"

#include "usher/plugins/runtime/filter_on_node.hpp"

namespace usher::scheduling {

pod_cycle::pod_cycle(const cycle_context& context, std::shared_ptr<const plugins::profile> profile,
                     model::pod_ptr pod, plugins::confinement within)
  : context_(&context), pod_(std::move(pod)),
    within_(std::move(within)), chosen_{.profile = std::move(profile)} {
  if (context.newest_node && extender_session::is_needed(*chosen_.profile, *pod_))
    extenders_ = std::make_unique<extender_session>(*chosen_.profile, pod_, context.log);
}

void pod_cycle::update(model::pod_ptr pod, plugins::confinement within) {
  pod_ = std::move(pod);
  within_ = std::move(within);
}

plugins::attempt_ptr pod_cycle::next_attempt() {
  if (phase_ != phase::filtering)
    return nullptr;
  // The metrics count PreFilter and PreScore once for a cycle.
  auto& timer = chosen_.attempt ? plugins::stopwatch::none() : *context_->timer;
  auto next = prepare(profile(), pod_, *context_->cluster, timer);
  confine(next, profile(), within_);
  next.query.members_to_place = members_to_place_;
  if (extenders_)
    extenders_->advise(next, *context_->cluster);
  return chosen_.attempt = std::make_shared<const plugins::attempt>(std::move(next));
}

void pod_cycle::record(plugins::outcome&& result) {
  if (auto* winner = std::get_if<plugins::candidate>(&result)) {
    chosen_.node = std::move(winner->node);
    chosen_.choices = std::move(winner->choices);
    phase_ = phase::node_chosen;
  } else if (extenders_) {
    extenders_->consider(*attempt(), result, *context_->cluster, context_->newest_node, *context_->timer);
    follow_extenders();
  } else if (const auto* reasons = std::get_if<plugins::diagnosis>(&result)) {
    fail(conclude_unschedulable(profile(), *attempt(), *context_->cluster, *reasons, *context_->timer));
  } else {
    fail(plugins::failure::error(std::get<plugins::attempt_error>(result).message));
  }
}

std::vector<extender_session::call> pod_cycle::take_calls() {
  return extenders_ ? extenders_->take_calls() : std::vector<extender_session::call>{};
}

void pod_cycle::receive(std::size_t extender, const plugins::extender_reply& reply) {
  if (phase_ != phase::awaiting_extenders)
    return;
  extenders_->receive(extender, reply, *context_->cluster);
  follow_extenders();
}

void pod_cycle::follow_extenders() {
  if (extenders_->is_waiting())
    phase_ = phase::awaiting_extenders;
  else if (const auto& why = extenders_->conclusion())
    fail(*why);
  else
    phase_ = phase::filtering;
}

plugins::effects pod_cycle::reserve() {
  plugins::effects asked;
  if (auto refusal = reserve_and_permit(chosen_, *context_->cluster, asked, *context_->timer)) {
    asked.append(unreserve(chosen_));
    fail(std::move(*refusal));
  } else {
    phase_ = phase::reserved;
  }
  return asked;
}

void pod_cycle::fail(plugins::failure why) {
  failure_ = std::move(why);
  phase_ = phase::failed;
}

bool still_fits(const plugins::profile& profile, const plugins::confinement& within,
                const plugins::node_table& cluster, const plugins::node_info& node,
                const plugins::placed_pod& own) {
  auto attempt = prepare_to_filter(profile, own.pod, cluster);
  // PreFilter has counted the pod itself. As in preemption, the filters say whether leaving it out cures
  // that.
  if (attempt.refusal.code == plugins::code::unschedulable)
    attempt.refusal = {};
  confine(attempt, profile, within);
  return filter_on_node(profile, attempt, cluster, node, &own).verdict.passed();
}

} // namespace usher::scheduling
