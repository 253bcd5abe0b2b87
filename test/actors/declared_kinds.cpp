// The kinds that plugins declare: which are needed, who gets them, and whom they wake. Also activation.
#include "usher/actors/queue/scheduling_queue.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/rig.hpp"

#include <fmt/core.h>

#include <thread>

namespace usher::test::declared_kinds_suite {
namespace {

using namespace plugins;
using namespace std::chrono_literals;
using model::kind_of;
using model::resource;

/// It has the name and the namespace of a pod.
struct ticket {
  static constexpr model::resource_names names{"example.com/v1", "Ticket", "tickets"};
  static ticket decode(const model::field& object) {
    if (object["throws"].boolean())
      throw std::runtime_error{"planted"};
    return {object["valid"].boolean()};
  }

  bool is_valid = false;
};

/// Another plugin's view of the same API.
struct stub {
  static constexpr model::resource_names names = ticket::names;
  static stub decode(const model::field& object) { return {object["seat"].string()}; }

  std::string seat;
};

model::object_ptr ticket_for(const std::string& pod, bool is_valid = true) {
  return model::make_object("default", pod, ticket{is_valid});
}

verdict inspect_ticket(const model::pod& pod, const object_table& objects) {
  const auto* found = content_of<ticket>(objects[{kind_of<ticket>(), pod.namespace_name, pod.name}]);
  return found != nullptr && found->is_valid ? verdict{} : verdict::unresolvable("no ticket");
}

struct in_queue final : pre_enqueue_plugin {
  verdict pre_enqueue(const model::pod& pod, const object_table& objects) const override {
    return inspect_ticket(pod, objects);
  }
};
struct in_coordinator final : pre_filter_plugin {
  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override {
    return {inspect_ticket(pod, cluster.objects())};
  }
};
struct in_shards final : filter_plugin {
  verdict filter(const subject& who, const node_info& /*node*/) const override {
    return inspect_ticket(who.pod, who.nodes.objects());
  }
};

template <class Plugin>
registration reading(const model::kind_list& kinds, const std::string& name = "Inspector") {
  return {.name = name,
          .make = [](const model::field&, const features&) { return std::make_shared<Plugin>(); },
          .default_weight = 0,
          .kinds = [kinds](const model::field&, const features&) { return kinds; }};
}

std::vector<std::pair<const char*, registration>> inspectors() {
  return {{"queue", reading<in_queue>({model::declare<ticket>({.in_queue = true})})},
          {"coordinator", reading<in_coordinator>({model::declare<ticket>()})},
          {"shards", reading<in_shards>({model::declare<ticket>({.in_shards = true})})}};
}

std::string only(std::string_view more = {}) {
  return fmt::format("plugins: {{multiPoint: {{disabled: [{{name: '*'}}], "
                     "enabled: [{{name: PrioritySort}}, {{name: DefaultBinder}}, {}]}}}}",
                     more);
}

strings kinds_in(const profiles_ptr& profiles) {
  strings names;
  for (const auto& kind : profiles->decoding.kinds.all())
    names.push_back(kind.full_name());
  return names;
}

double wake_ups_by(rig& scheduler, const std::string& event) {
  auto readings = scheduler.measure();
  return readings.of(model::metrics::incoming_pods, {event, "active"}).value +
         readings.of(model::metrics::incoming_pods, {event, "backoff"}).value;
}

TEST(a profile needs only the kinds of the plugins that run) {
  CHECK_EQUAL(kinds_in(profile_of(only())), {"nodes", "pods"});
  CHECK_EQUAL(kinds_in(profile_of(only("{name: InterPodAffinity}, {name: DefaultPreemption}"))),
              {"nodes", "pods", "namespaces", "poddisruptionbudgets.policy"});
  CHECK_EQUAL(kinds_in(profile_of(only("{name: Coscheduling}"))),
              {"nodes", "pods", "podgroups.scheduling.x-k8s.io", "pods"});
  CHECK_EQUAL(kinds_in(profile_of()).size(), model::ungated_kinds().size());
  // It is still enabled at PreEnqueue, where it is idle.
  CHECK(profile_of("plugins: {postFilter: {disabled: [{name: '*'}]}}")
          ->decoding.kinds.find(resource::disruption_budgets) == nullptr);
}

struct silent : pre_filter_plugin {
  static constexpr std::string_view name = "Outside";
  pre_filter_result pre_filter(const model::pod& /*pod*/, const node_table& /*cluster*/) const override {
    return {};
  }
};
struct narrow final : silent {
  static model::kind_list kinds() { return {model::declare<ticket>(), model::declare(resource::services)}; }
};
struct tuned final : silent {
  static constexpr std::string_view default_args = R"({"every": "45s"})";
  static model::kind_list kinds(const model::field& args) {
    return {model::declare<ticket>({.poll_interval = args["every"].time_span()})};
  }
  explicit tuned(const model::field& /*args*/) {}
};

TEST(an outside plugin has every built in kind unless it declares its own) {
  const auto with = [](registration entry) {
    return profile_of(only("{name: Outside}"), {std::move(entry)});
  };
  CHECK_EQUAL(kinds_in(with(describe<silent>())), kinds_in(profile_of()));
  CHECK_EQUAL(kinds_in(with(describe<narrow>())), {"nodes", "pods", "services", "tickets.example.com"});
  CHECK_EQUAL(with(describe<tuned>())->decoding.kinds.custom().front().options.poll_interval, 45s);
  CHECK_EQUAL(kinds_in(profile_of(only(), {describe<narrow>()})), {"nodes", "pods"});
}

TEST(two declarations of a kind are both satisfied and two structs stay apart) {
  const model::kind_table kinds{
    {model::declare<ticket>({model::presence::optional, 9s, true, false, false}), model::declare<stub>(),
     model::declare<ticket>({model::presence::if_served, 3s, false, true, false})}};
  const auto& merged = kinds.find(kind_of<ticket>())->options;
  CHECK(merged.need == model::presence::if_served && merged.poll_interval == 3s);
  CHECK(merged.in_queue && merged.in_shards && !merged.wakes_pods);
  CHECK_EQUAL(kinds.custom().size(), 2);
  CHECK(content_of<stub>(ticket_for("a")) == nullptr);
}

TEST(a bad declaration or object gets an error) {
  const auto refusal = [](model::resource_names names, model::kind_options options = {}) {
    auto kind = model::declare<ticket>(options);
    kind.names = names;
    return refusal_of([&] { model::kind_table{{kind}}.all(); });
  };
  for (const auto* version : {"", "example.com", "example.com/", "/v1", "a/b/c"})
    CHECK_CONTAINS(refusal({version, "Ticket", "tickets"}), "\"Ticket\" has malformed names");
  CHECK_CONTAINS(refusal({"v1", "Ticket", "Tickets?"}), "has malformed names");
  CHECK_CONTAINS(refusal(ticket::names, {.poll_interval = 0s}), "is polled more often than once a second");
  for (const auto& each :
       {std::pair{"valid: 3", "valid: "}, {"throws: true", "its decoder threw: planted"}}) {
    const document source{fmt::format("{{metadata: {{name: a}}, {}}}", each.first)};
    CHECK_CONTAINS(refusal_of([&] { decode_object(source.root(), model::declare<ticket>(), {}); }),
                   each.second);
  }
}

TEST(an object reaches the actor that reads it and wakes the pod) {
  for (const auto& [where, entry] : inspectors()) {
    const story told{where};
    rig scheduler{profile_of({}, {entry})};
    scheduler.edit({.nodes = {a_node{"n"}},
                    .pods = {a_pod{"a"}, a_pod{"b"}},
                    .objects = {ticket_for("a"), ticket_for("b", false)}});
    CHECK_EQUAL(scheduler.bound(), {"a:n"});
    scheduler.edit({.objects = {ticket_for("b")}});
    CHECK_EQUAL(scheduler.bound(), {"a:n", "b:n"});
    CHECK_EQUAL(wake_ups_by(scheduler, "TicketUpdate"), 1);
  }
}

TEST(a kind wakes only the pods of plugins that have asked for that) {
  const auto quiet = reading<in_coordinator>({model::declare<ticket>({.wakes_pods = false})});
  const auto other = reading<silent>({model::declare<ticket>()}, "Other");
  for (const auto& extra :
       {registry{quiet}, registry{quiet, other}, registry{reading<in_coordinator>({}), other}}) {
    rig scheduler{profile_of({}, extra)};
    scheduler.edit({.nodes = {a_node{"n"}}, .pods = {a_pod{"a"}}});
    scheduler.edit({.objects = {ticket_for("a")}});
    scheduler.pass(1min);
    CHECK_EQUAL(scheduler.bound(), {});
    scheduler.activate({.pods = {"unknown", "a"}});
    CHECK_EQUAL(scheduler.bound(), {"a:n"});
  }
}

/// A queue whose one pod is out, and is then rejected by the plugin Inspector.
struct attempt_under_way {
  explicit attempt_under_way(const registration& entry)
    : profiles(profile_of(only("{name: Inspector}"), {entry})) {
    queue.exchange({.changes = {{1, pending_change{nullptr, a_pod{"a"}}}}, .wanted = 1}, {});
  }
  bool is_retried() {
    queue.exchange({.returned = {{.uid = "a", .rejected_by = {just(2)}, .judged_at = 1}}}, {});
    return queue.has_ready();
  }

  profiles_ptr profiles;
  actors::scheduling_queue queue{profiles, {}};
};

TEST(a kind that wakes nobody does not overflow the log that the queue replays) {
  for (const bool wakes : {false, true}) {
    attempt_under_way pod{
      reading<in_coordinator>({model::declare<ticket>({.in_queue = true, .wakes_pods = wakes})})};
    for (std::uint64_t number = 2; number < 3000; ++number)
      pod.queue.exchange({.changes = {{number, object_change{nullptr, ticket_for("other")}}}}, {});
    CHECK_EQUAL(pod.is_retried(), wakes);
  }
}

TEST(an activation during an attempt is not lost) {
  for (const auto& [order, is_retried] :
       std::vector<std::pair<activation, bool>>{{{.pods = {"a"}}, true},
                                                {{.rejected_by = "Inspector"}, true},
                                                {{.pods = {"b"}}, false},
                                                {{.rejected_by = "PrioritySort"}, false},
                                                {{.rejected_by = "Unknown"}, false}}) {
    const story told{show(order)};
    attempt_under_way pod{reading<in_coordinator>({})};
    pod.queue.exchange({.activations = {order}}, {});
    CHECK_EQUAL(pod.is_retried(), is_retried);
  }
}

/// What a plugin learns from outside the cluster.
struct outside_feed {
  bool is_open = false;
  std::vector<activator> listeners;
};

struct barrier final : pre_enqueue_plugin, pre_filter_plugin {
  explicit barrier(outside_feed* source) : feed(source) {}
  void on_start(const activator& activate) const override { feed->listeners.push_back(activate); }
  verdict pre_enqueue(const model::pod& pod, const object_table& /*objects*/) const override {
    return feed->is_open || pod.name != "gated" ? verdict{} : verdict::unresolvable("closed");
  }
  pre_filter_result pre_filter(const model::pod& /*pod*/, const node_table& /*cluster*/) const override {
    return {feed->is_open ? verdict{} : verdict::unresolvable("closed")};
  }
  event_set retry_on() const override { return 0; }

  outside_feed* feed;
};

TEST(a plugin activates the pods that it has turned away from another thread) {
  outside_feed feed;
  const registration entry{
    .name = "Barrier",
    .make = [&](const model::field&, const features&) { return std::make_shared<barrier>(&feed); },
    .default_weight = 0};
  rig scheduler{profile_of({}, {entry})};
  scheduler.edit({.nodes = {a_node{"n"}}, .pods = {a_pod{"gated"}, a_pod{"rejected"}}});
  scheduler.reconfigure(profile_of({}, {entry}));
  CHECK_EQUAL(feed.listeners.size(), 2);
  feed.is_open = true;
  scheduler.pass(1min);
  CHECK_EQUAL(scheduler.bound(), {});
  std::thread{feed.listeners.back(), activation{.rejected_by = "Barrier"}}.join();
  scheduler.settle();
  CHECK_EQUAL(scheduler.bound().size(), 2);
  scheduler.shut_down();
  feed.listeners.front()({.rejected_by = "Barrier"});
  scheduler.settle();
  CHECK_EQUAL(scheduler.state(), "stopped");
  feed.listeners.clear();
}

TEST(a list that never ends is named and one that is not needed is not waited for) {
  rig scheduler{profile_of(only("{name: InterPodAffinity}, {name: Inspector}"), {inspectors()[1].second})};
  scheduler.first_lists = {resource::nodes, resource::pods};
  scheduler.edit({.nodes = {a_node{"n"}}, .pods = {a_pod{"a"}}, .objects = {ticket_for("a")}});
  scheduler.pass(29s);
  CHECK_EQUAL(scheduler.log, {});
  scheduler.pass(2s);
  CHECK_EQUAL(scheduler.health().unlisted, {"namespaces", "tickets.example.com"});
  scheduler.finish_lists({resource::namespaces});
  scheduler.pass(30s);
  CHECK_EQUAL(scheduler.bound(), {});
  scheduler.finish_lists({kind_of<ticket>()});
  scheduler.pass(1min);
  CHECK_EQUAL(scheduler.bound(), {"a:n"});
  CHECK_EQUAL(scheduler.log, {"no pod is judged until the cluster has listed namespaces, tickets.example.com",
                              "no pod is judged until the cluster has listed tickets.example.com"});
  CHECK(scheduler.health().is_synced);
}

TEST(a reload waits for the kinds that it adds and gives each actor the objects that came before) {
  for (const auto& [where, entry] : inspectors()) {
    const story told{where};
    rig scheduler{profile_of(only())};
    scheduler.first_lists = {resource::nodes, resource::pods};
    scheduler.edit({.nodes = {a_node{"n"}}, .pods = {a_pod{"first"}}, .objects = {ticket_for("a")}});
    scheduler.pass(2min);
    scheduler.reconfigure(profile_of(only("{name: Inspector}"), {entry}));
    scheduler.edit({.pods = {a_pod{"a"}, a_pod{"b"}}});
    CHECK_EQUAL(scheduler.bound(), {"first:n"});
    CHECK(scheduler.health().listed_at); // Or a leader would count all its time so far as without progress.
    scheduler.finish_lists({kind_of<ticket>()});
    CHECK_EQUAL(scheduler.bound(), {"first:n", "a:n"});
    scheduler.reconfigure(profile_of(only()));
    CHECK_EQUAL(scheduler.bound(), {"first:n", "a:n", "b:n"});
  }
}

/// Allows one pod in the cluster, and keeps it waiting at Permit.
struct only_one final : pre_filter_plugin, filter_plugin, permit_plugin {
  static constexpr std::string_view name = "OnlyOne";
  pre_filter_result pre_filter(const model::pod& /*pod*/, const node_table& cluster) const override {
    return {cluster.rows().front().pods.empty() ? verdict{} : verdict::unschedulable("taken")};
  }
  verdict filter(const subject& /*who*/, const node_info& node) const override {
    return node.pods.empty() ? verdict{} : verdict::unschedulable("taken");
  }
  step permit(const placement& /*where*/, const node_table& /*cluster*/) const override {
    return step::after([](const completion&) {}, 1min);
  }
};

TEST(a pod that is being bound does not count against itself when its node changes) {
  rig scheduler{profile_of({}, {describe<only_one>(0)})};
  scheduler.edit({.nodes = {a_node{"n"}}, .pods = {a_pod{"a"}}});
  scheduler.edit({.nodes = {a_node{"n"}.labels("new: label")}});
  CHECK_EQUAL(scheduler.events, {});
  scheduler.signal({"a", "OnlyOne"});
  CHECK_EQUAL(scheduler.bound(), {"a:n"});
}

} // namespace
} // namespace usher::test::declared_kinds_suite
