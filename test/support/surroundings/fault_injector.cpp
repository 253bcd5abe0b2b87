#include "usher/test/support/surroundings/fault_injector.hpp"

#include "usher/test/support/surroundings/workload.hpp"

namespace usher::test {
namespace {

using namespace std::chrono_literals;

/// By fault. A Lease takes 15 s to run out, or 39 s once writes have been slow. A pod's back-off, and that of
/// a Binding in doubt, is 10 s at most.
constexpr std::array<fault_terms, fault_count> all_terms{{
  {"etcd lost and noticed", 20s, 150s, 42s, 50s},
  {"etcd lost unnoticed", 20s, 150s, 42s},
  {"cut connections", 5s, 40s, 12s},
  {"silent connections", 5s, 40s, 90s}, // A list gets 70 s.
  {"idle time-outs", 40s, 120s, 2s, 1s},
  {"outage", 1s, 40s, 20s},
  {"starting server", 1s, 20s, 20s},
  {"gateway without route", 1s, 20s, 20s},
  {"refused Events", 5s, 40s, 1s, 1s},
  {"slow webhook", 20s, 70s, 36s, 1s},  // Beside one and a half times the webhook's own time.
  {"slow lists", 80s, 180s, 12s, 110s}, // Three pages time out, twice over, and four pods come in a second.
  {"broken replies", 5s, 40s, 20s},
  {"refused watches", 20s, 120s, 32s}, // The longest pause between lists is 30 s.
  {"killed", 1s, 10s, 18s},
  {"frozen", 1s, 10s, 28s}, // For up to 25 s.
  {"stopped", 1s, 10s, 3s},
}};

} // namespace

const fault_terms& terms_of(fault which) {
  return all_terms[static_cast<std::size_t>(which)];
}

std::string name_of(fault which) {
  return terms_of(which).name;
}

template <class Member, class Value>
void fault_injector::set(Member present_faults::*member, Value value, model::duration span) {
  scene_->faults.*member = value;
  scene_->time.after(span, [this, member] { scene_->faults.*member = {}; });
}

void fault_injector::repeat(model::duration period, model::duration span,
                            const std::function<void()>& action) {
  for (model::duration delay{}; delay < span; delay += period)
    scene_->time.after(delay, action);
}

void fault_injector::lose_etcd(bool is_noticed, model::duration span) {
  const int server = scene_->balances_in_turns ? scene_->roll.below(2) : 0;
  set(&present_faults::server_without_etcd, server, span);
  if (is_noticed)
    set(&present_faults::server_out_of_turn, server, span);
  scene_->time.after(span, [this] { network_->catch_up(); });
}

void fault_injector::restart_servers(bool present_faults::*state, model::duration span) {
  // Behind a gateway, the watches under way may lead to a server that is yet to go.
  if (state == &present_faults::is_down || scene_->roll.one_in(2))
    network_->restart_servers();
  set(state, true, span);
  scene_->time.after(span, [this] { store_->compact(); });
}

void fault_injector::plan_mishap(fault which, model::duration span) {
  const auto strike = [this, which] {
    replicas_->afflict(scene_->roll.one_in(5) ? 1 : replicas_->leaders_seat(), which);
  };
  if (scene_->faults.webhook_time == 0s || scene_->roll.one_in(4)) {
    scene_->time.after(scene_->between(0s, span), strike);
    return;
  }
  // The worst moment: the leader has yet to lengthen its Lease, or has only just done so.
  scene_->on_next_slow_write = [this, strike] {
    scene_->count("mishaps with a slow write in flight");
    scene_->time.after(scene_->between(0s, 5s), strike);
  };
  scene_->time.after(span - 5s, [this] { scene_->on_next_slow_write = nullptr; });
}

void fault_injector::inject(fault which, model::duration span) {
  scene_->trace("fault: {}, for {}", name_of(which), model::format_duration(span));
  auto& roll = scene_->roll;
  switch (which) {
  case fault::etcd_lost_and_noticed:
  case fault::etcd_lost_unnoticed:
    lose_etcd(which == fault::etcd_lost_and_noticed, span);
    break;
  case fault::cut_connections:
    repeat(scene_->between(300ms, 5s), span, [this] { network_->cut(scene_->roll.one_of({1, 5, 20})); });
    break;
  case fault::silent_connections:
    repeat(scene_->between(3s, 40s), span, [this] { network_->silence(scene_->roll.one_of({1, 3, 10})); });
    break;
  case fault::idle_timeouts:
    repeat(1s, span, [this, limit = roll.one_of({5s, 10s, 20s})] { network_->cut_those_idle_for(limit); });
    break;
  case fault::outage:
    restart_servers(&present_faults::is_down, span);
    break;
  case fault::starting_server:
    restart_servers(&present_faults::is_starting, span);
    break;
  case fault::gateway_without_route:
    restart_servers(&present_faults::has_no_route, span);
    break;
  case fault::refused_events:
    set(&present_faults::refuses_events, true, span);
    break;
  case fault::slow_webhook:
    set(&present_faults::webhook_time, roll.one_of<model::duration>({300ms, 3s, 10s, 14s, 20s, 30s}), span);
    set(&present_faults::webhook_namespace, roll.one_in(3) ? "" : roll.element_of(workload::namespaces),
        span);
    set(&present_faults::webhook_takes_bindings, !roll.one_in(4), span);
    set(&present_faults::webhook_takes_other_writes, !scene_->faults.webhook_takes_bindings || roll.one_in(4),
        span);
    scene_->trace("the webhook takes {} in '{}'", model::format_duration(scene_->faults.webhook_time),
                  scene_->faults.webhook_namespace);
    break;
  case fault::slow_lists: // With a reason to list.
    set(&present_faults::list_timeout, roll.one_of({2s, 5s}), span);
    restart_servers(&present_faults::is_down, 1s);
    scene_->time.after(scene_->between(5s, 25s), [this] { store_->compact(); });
    break;
  case fault::broken_replies:
    set(&present_faults::breaks_one_in, roll.one_of({4, 10, 30}), span);
    break;
  case fault::refused_watches:
    set(&present_faults::seat_without_watches, roll.one_in(4) ? 1 : replicas_->leaders_seat(), span);
    set(&present_faults::watch_refusal, roll.one_of({403, 429, 500, 503}), span);
    break;
  case fault::killed:
  case fault::frozen:
  case fault::stopped:
    plan_mishap(which, span);
  }
}

} // namespace usher::test
