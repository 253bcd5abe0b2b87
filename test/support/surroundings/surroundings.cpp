#include "usher/test/support/surroundings/surroundings.hpp"

#include "usher/test/support/simulation/protocol_checker.hpp"
#include "usher/test/support/surroundings/fault_injector.hpp"
#include "usher/test/support/surroundings/workload.hpp"

#include <algorithm>
#include <span>

namespace usher::test {
namespace {

using namespace std::chrono_literals;

constexpr int episodes = 4;
/// It outlasts the longest wait for an answer.
constexpr auto least_rest = 75s;
/// A write may be slow for 37 s, the terms stay long for a minute more, and then shrink second by second.
constexpr auto longest_rest = 130s;
/// Two faults together may end a leader that neither would have ended alone.
constexpr auto longest_lease = 39s;

bool is_mishap(fault which) {
  return which >= fault::killed;
}

bool is_loss_of_etcd(fault which) {
  return which <= fault::etcd_lost_unnoticed;
}

class surroundings_world {
public:
  explicit surroundings_world(scene& shared) : scene_(&shared) {}

  void run(const std::vector<fault>& only) {
    replicas_.start();
    const bool begins_badly = scene_->roll.one_in(3);
    for (int episode = 0; episode < episodes; ++episode) {
      const bool is_at_start = begins_badly && episode == 0;
      if (episode > 0)
        rest();
      else if (!is_at_start)
        replicas_.pass(5s);
      const auto faults = only.empty() ? choose_faults(is_at_start) : only;
      go_through(faults, faults.size() == 1 && !is_at_start);
      recover(faults);
      users_.clear_away();
    }
  }

private:
  /// One, or two at once. A process may come to grief beside them.
  std::vector<fault> choose_faults(bool is_at_start) {
    auto& roll = scene_->roll;
    const auto any = [&] {
      return roll.one_in(6) ? fault::slow_webhook : static_cast<fault>(roll.below(fault_count));
    };
    std::vector result{is_at_start && !roll.one_in(3)
                         ? roll.one_of({fault::starting_server, fault::gateway_without_route})
                         : any()};
    if (const auto second = any();
        roll.one_in(4) && second != result[0] && !(is_loss_of_etcd(second) && is_loss_of_etcd(result[0])))
      result.push_back(second);
    if (roll.one_in(3) && std::ranges::none_of(result, is_mishap))
      result.push_back(roll.one_of({fault::killed, fault::frozen, fault::stopped}));
    return result;
  }

  /// The first fault sets the length. The others begin at some time within it, and end with it.
  void go_through(const std::vector<fault>& faults, bool is_timed) {
    auto& roll = scene_->roll;
    const auto& terms = terms_of(faults[0]);
    const auto span = scene_->between(terms.shortest, terms.longest);
    const auto at_some_time = [&](std::function<void()> action) {
      scene_->time.after(scene_->between(0s, span), std::move(action));
    };
    injector_.inject(faults[0], span);
    for (const auto other : std::span{faults}.subspan(1)) {
      const auto delay = is_mishap(other) ? 0s : scene_->between(0s, span / 2);
      scene_->time.after(delay, [this, other, rest = span - delay] { injector_.inject(other, rest); });
    }

    at_some_time([this, fits = roll.one_in(2)] { users_.add_gang(fits); });
    if (roll.one_in(6)) { // Then no later change makes up for a write that was lost.
      replicas_.pass(span);
      return;
    }
    const auto* timed_by = is_timed && terms.latency ? &terms : nullptr;
    const auto pace = roll.one_of<model::duration>({500ms, 2s, 15s});
    for (auto left = std::min<std::int64_t>(span / pace, 60); left >= 0; --left) {
      at_some_time([this] { users_.churn(); });
      if (roll.one_in(3))
        at_some_time([this, timed_by] { add_plain_pods(1, timed_by); });
    }
    at_some_time(
      [this, timed_by, burst = roll.one_of({3, 3, 20, 20, 140})] { add_plain_pods(burst, timed_by); });
    at_some_time([this] { users_.add_preemptor(); });
    replicas_.pass(span);
  }

  /// `timed_by` is null if they may wait until all is calm.
  void add_plain_pods(int count, const fault_terms* timed_by) {
    const std::string_view home = scene_->roll.element_of(workload::namespaces);
    const auto& faults = scene_->faults;
    const bool meets_webhook =
      faults.webhook_takes_bindings && (faults.webhook_namespace.empty() || faults.webhook_namespace == home);
    for (int i = 0; i < count; ++i) {
      const auto& pod = users_.add_plain_pod(home);
      if (timed_by == nullptr)
        continue;
      const auto limit = *timed_by->latency + (meets_webhook ? faults.webhook_time * 3 / 2 : 0s);
      scene_->time.after(limit, [this, &pod, cause = std::string{timed_by->name}] {
        const auto* current = store_.find("pods", pod.key); // It is deleted only once it is bound.
        scene_->count("pods bound in time beside a fault");
        require(current == nullptr || !current->at("/spec/nodeName").empty(),
                "pods are bound in time beside a fault", cause + ", " + pod.key);
      });
    }
  }

  void recover(const std::vector<fault>& faults) {
    scene_->trace("all is calm");
    users_.add_plain_pod("default");
    const auto calm_at = scene_->time.now();
    model::duration limit{};
    for (const auto each : faults)
      limit = std::max(limit, terms_of(each).recovery + (faults.size() > 1 ? longest_lease : 0s));
    for (auto pod = auditor_.neglected_pod(); !pod.empty(); pod = auditor_.neglected_pod()) {
      require(scene_->time.now() - calm_at < limit, "once calm, " + pod, name_of(faults[0]));
      replicas_.pass(500ms);
    }
    scene_->note_peak("seconds to recover", (scene_->time.now() - calm_at) / 1s);
  }

  void rest() {
    for (auto rested = 0s; rested < least_rest || auditor_.has_long_term(); rested += 5s) {
      require(rested < longest_rest, "the Lease returns to its usual length");
      replicas_.pass(5s);
    }
  }

  scene* scene_;
  object_store store_{scene_->time};
  auditor auditor_{*scene_, store_};
  network network_{*scene_, store_, auditor_};
  workload users_{*scene_, store_, episodes};
  replica_seats replicas_{*scene_, network_, auditor_};
  fault_injector injector_{*scene_, store_, network_, replicas_};
};

} // namespace

surroundings_result simulate_surroundings(std::uint32_t seed, server_flaw planted,
                                          const std::vector<fault>& only) {
  scene shared{seed, planted};
  try {
    surroundings_world{shared}.run(only);
  } catch (const broken_promise& finding) {
    shared.result.broken_promise = finding.what();
    shared.trace("broken: {}", finding.what());
  }
  return shared.result;
}

} // namespace usher::test
