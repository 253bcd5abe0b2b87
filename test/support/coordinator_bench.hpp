#pragma once

#include "usher/actors/coordinator/coordinator.hpp"
#include "usher/actors/queue/scheduling_queue.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/scheduling/engine/engine.hpp"
#include "usher/test/support/gangs.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test {

/// The coordinator with no actor: a real queue and one real shard answer it, and the test plays the binder.
class coordinator_bench {
public:
  explicit coordinator_bench(std::size_t window = 128, actors::run_policy policy = {})
    : coordinator({.profiles = profiles,
                   .bind_window = window,
                   .policy = policy,
                   .log = {[this](model::severity level, int, std::string_view line) {
                             if (level == model::severity::error)
                               errors.emplace_back(line);
                             if (level == model::severity::warning)
                               warnings.emplace_back(line);
                           },
                           0}},
                  [this] { return now; }) {
    messages::cluster_changes lists;
    lists.listed.set();
    coordinator.receive(std::move(lists));
    for (const auto& node : nodes_in_racks({"a", "b"}))
      put(node);
  }

  void lead() {
    coordinator.receive(messages::start_leading{});
    settle();
  }

  template <class Object>
  void put(std::shared_ptr<const Object> after, std::shared_ptr<const Object> before = nullptr) {
    coordinator.receive(
      messages::cluster_changes{{model::update<Object>{std::move(before), std::move(after)}}});
    settle();
  }
  void put(const a_pod& pod) { put(pod.decoded()); }

  void answer(std::size_t binding, messages::binding_status status, plugins::failure why = {}) {
    coordinator.receive(messages::binder_news{.updates = {{started.at(binding), status, std::move(why)}}});
    settle();
  }

  /// Carries messages until there are none, but for what the shard is asked while it `is_paused`.
  void settle() {
    for (bool has_news = true; has_news;) {
      auto out = coordinator.advance();
      batches_applied += out.batches_applied;
      if (out.for_informer)
        out.for_informer();
      std::ranges::copy(out.binder.start, std::back_inserter(started));
      std::ranges::copy(out.binder.outdated, std::back_inserter(outdated));
      for (const auto& each : out.binder.displaced)
        displaced.push_back(each.uid);
      for (auto& [number, request] : out.shards) {
        deeper_questions += std::ranges::count_if(
          request.questions, [](const auto& each) { return each.wants_scores || each.depth > 1; });
        unanswered_.push_back(std::move(request));
      }
      has_news = out.queue || out.reporter || (!is_paused && !unanswered_.empty());
      if (out.queue)
        coordinator.receive(queue.exchange(std::move(*out.queue), now));
      if (out.reporter) {
        for (const auto& each : out.reporter->events)
          events.push_back(each.note);
        for (const auto& each : out.reporter->events)
          if (each.reason == model::event_reason::node_overfilled)
            overfill_events.push_back(each.pod.name);
        for (const auto& each : out.reporter->evictions)
          evicted.push_back(each.victim->name);
        coordinator.receive(messages::reports_taken{});
      }
      if (!is_paused)
        for (const auto& request : std::exchange(unanswered_, {}))
          coordinator.receive(0, shard->handle(request));
    }
  }

  /// The pod's binding succeeds, and the watch shows that.
  void land(std::size_t binding) {
    answer(binding, messages::binding_status::bound);
    const auto& before = started.at(binding)->attempt->pod;
    auto after = std::make_shared<model::pod>(*before);
    after->node_name = started.at(binding)->node;
    after->resource_version = std::to_string(8 + binding);
    put(model::pod_ptr{std::move(after)}, before);
  }

  void say_too_late(const std::string& pod) {
    coordinator.receive(messages::binder_news{.too_late = {pod}});
    settle();
  }

  double reading(const model::metric& what, model::readings::label_values labels = {}) const {
    return coordinator.measure().of(what, std::move(labels)).value;
  }
  double overfilled() const { return reading(model::metrics::overfilled_nodes); }

  strings placements() const {
    strings all;
    for (const auto& each : started)
      all.push_back(each->pod().name + ':' + each->node);
    return all;
  }

  std::optional<messages::found_decision> kept(const std::string& pod) const {
    const auto found = coordinator.snapshot({false, {"default/" + pod}}).kept;
    return found.empty() ? std::nullopt : std::optional{found.front()};
  }

  strings errors, warnings;
  model::instant now;
  plugins::profiles_ptr profiles = profile_of();
  actors::coordinator coordinator;
  actors::scheduling_queue queue{profiles, {}};
  std::optional<scheduling::engine> shard{std::in_place, profiles, scheduling::engine_settings{}};
  bool is_paused = false;
  std::size_t batches_applied = 0;
  std::size_t deeper_questions = 0; ///< For more than the best node.
  std::vector<messages::binding_ptr> started;
  strings outdated, events, evicted, displaced, overfill_events;

private:
  std::vector<scheduling::shard_request> unanswered_;
};

inline a_pod for_n1(std::string_view name, const std::string& cpu) {
  return a_pod{name}.requests("cpu: " + cpu).spec("nodeSelector: {rack: a}");
}

} // namespace usher::test
