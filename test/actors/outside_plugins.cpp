// What an outside plugin may do, and what it may get wrong.
#include "usher/model/base/metrics.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/rig.hpp"

#include <fmt/core.h>

namespace usher::test::outside_plugins_suite {
namespace {

using namespace plugins;
using namespace std::chrono_literals;

void check(const model::pod& pod) {
  if (pod.name == "bad")
    throw std::runtime_error{"planted"};
}
void check(const subject& who) {
  check(who.pod);
}
void check(const placement& where) {
  check(*where.pod);
}

/// A hook that throws for the pod called "bad".
template <class Result>
constexpr auto faulty = [](const auto& first, const auto&...) {
  check(first);
  return Result{};
};

messages::edit_cluster good_and_bad() {
  return {{a_node{"n1"}, a_node{"n2"}, a_node{"n3"}}, {a_pod{"a"}, a_pod{"bad"}, a_pod{"b"}}};
}

std::vector<std::string> pods_of(const strings& bindings) {
  strings names;
  for (const auto& each : bindings)
    names.push_back(each.substr(0, each.find(':')));
  return names;
}

/// The completions of the tasks that have been started.
struct queue {
  task hand_in() {
    return [this](completion done) { open.push_back(std::move(done)); };
  }

  std::vector<completion> open;
};

struct fickle_order final : queue_sort_plugin {
  static constexpr std::string_view name = "Fickle";
  bool goes_before(const queued_pod& a, const queued_pod& b) const override {
    check(*a.pod);
    return ++calls % 3 == 0 || a.pod->name > b.pod->name;
  }
  mutable int calls = 0;
};

struct brittle_index final : table_index {
  void pod_added(const node_info& /*row*/, const placed_pod& placed) override { check(*placed.pod); }
};

struct plain final : score_plugin {
  static constexpr std::string_view name = "example.com/Plain";
  points score(const subject& /*who*/, const node_info& /*node*/) const override { return 0; }
};

} // namespace

TEST(a plugin that throws fails the attempt of that pod and nothing else) {
  const auto same = [](const model::pod& pod) { return signature::of(pod.name == "bad"); };
  const auto late_throw = [](const placement& where, const auto&...) {
    return step::after(
      [pod = where.pod](const completion& done) {
        check(*pod);
        done({});
      },
      1s);
  };
  const std::vector<std::pair<script, std::string>> rows{
    {{.pre_filter = faulty<pre_filter_result>}, "running PreFilter plugin"},
    {{.filter = faulty<verdict>}, R"(running "Scripted" filter plugin)"},
    {{.filter = faulty<verdict>, .signature = same}, R"(running "Scripted" filter plugin)"},
    {{.choose = faulty<state>}, "running Filter plugin"},
    {{.pre_score = faulty<pre_score_result>}, "running PreScore plugin"},
    {{.score = faulty<points>}, "running Score plugin"},
    {{.signature = same, .score = faulty<points>}, "running Score plugin"},
    {{.reserve = faulty<reserve_result>, .unreserve = faulty<effects>}, "running Reserve plugin"},
    {{.permit = faulty<step>}, "running Permit plugin"},
    {{.permit = late_throw}, "running Permit plugin"},
    {{.pre_bind = faulty<step>}, "running PreBind plugin"},
    {{.pre_bind = late_throw}, "running PreBind plugin"},
    {{.bind = faulty<bind_result>}, "running Bind plugin"},
  };
  for (const auto& [steps, start] : rows) {
    const story told{start};
    rig scheduler{profile_with({steps})};
    scheduler.edit(good_and_bad());
    scheduler.pass(8s); // By the third try its answers would be remembered.
    CHECK_EQUAL(pods_of(scheduler.bound()), {"a", "b"});
    CHECK(scheduler.condition_of("bad").starts_with(start));
    CHECK(scheduler.condition_of("bad").ends_with("it threw: planted"));
    CHECK_EQUAL(scheduler.state(), "running");
    CHECK_EQUAL(scheduler.measure().of(model::metrics::shard_restarts).value, 0);
  }
}

TEST(nor does one that throws after a rejection or over all scores) {
  const auto planted = [](auto&&...) { throw std::runtime_error{"planted"}; };
  for (const auto& [steps, pod] : std::vector<std::pair<script, a_pod>>{
         {{.post_filter = faulty<post_filter_result>},
          a_pod{"bad"}.requests("cpu: 100").spec("preemptionPolicy: Never")},
         {{.search = [&](auto) { return planted(), state{}; }}, a_pod{"bad"}.requests("cpu: 3")},
         {{.normalize_all = planted}, a_pod{"bad"}}}) {
    rig scheduler{profile_with({steps})};
    scheduler.edit({{a_node{"n1"}, a_node{"n2"}},
                    {a_pod{"a"}.on("n1").requests("cpu: 2"), a_pod{"b"}.on("n2").requests("cpu: 2"), pod}});
    CHECK_CONTAINS(scheduler.condition_of("bad"), "plugin \"Scripted\": it threw: planted");
    CHECK_EQUAL(scheduler.state(), "running");
  }
}

TEST(a throw where no attempt is at stake is only logged) {
  rig scheduler{
    profile_with({{.signature = faulty<std::optional<signature>>, .post_bind = faulty<effects>}})};
  scheduler.edit(good_and_bad());
  CHECK_EQUAL(pods_of(scheduler.bound()), {"a", "bad", "b"});
  CHECK_EQUAL(scheduler.state(), "running");
}

TEST(a pod whose PreEnqueue throws is asked again after its back off) {
  int faults = 2;
  rig scheduler{profile_with({{.pre_enqueue = [&](const model::pod& pod) {
    if (pod.name == "bad" && faults-- > 0)
      check(pod);
    return verdict{};
  }}})};
  scheduler.edit(good_and_bad());
  scheduler.pass(2s);
  CHECK_EQUAL(pods_of(scheduler.bound()), {"a", "b"});
  scheduler.pass(2s);
  CHECK_EQUAL(pods_of(scheduler.bound()), {"a", "b", "bad"});
}

TEST(an order that throws and contradicts itself loses no pod) {
  rig scheduler{
    profile_of("plugins: {multiPoint: {disabled: [{name: PrioritySort}]}}", {describe<fickle_order>(0)})};
  auto cluster = good_and_bad();
  for (int i = 0; i < 100; ++i)
    cluster.pods.push_back(a_pod{fmt::format("p{}", i)});
  cluster.deleted_pods = {"default/p17", "default/p71"};
  scheduler.edit(cluster);
  CHECK_EQUAL(scheduler.bound().size(), 101);
}

TEST(an index that throws fails only the attempts that ask for it) {
  rig scheduler{profile_with({{.pre_filter = [](const model::pod& pod, const node_table& cluster) {
    if (pod.name != "b")
      cluster.index<brittle_index>();
    return pre_filter_result{};
  }}})};
  auto cluster = good_and_bad();
  cluster.pods.push_back(a_pod{"c"});
  scheduler.edit(cluster);
  CHECK_EQUAL(pods_of(scheduler.bound()), {"a", "bad", "b"});
  CHECK_CONTAINS(scheduler.condition_of("c"), "it threw: planted");
}

TEST(Permit and PreBind wait for their tasks while other pods go on) {
  queue lease_id;
  const auto slow = [&](const placement& where, const auto&...) {
    return where.pod->name == "bad" ? step::after(lease_id.hand_in(), 10s) : step{};
  };
  rig scheduler{profile_with({{.permit = slow, .pre_bind = slow}})};
  scheduler.edit(good_and_bad());
  for (std::size_t tasks = 1; tasks <= 2; ++tasks) {
    CHECK_EQUAL(pods_of(scheduler.bound()), {"a", "b"});
    CHECK_EQUAL(lease_id.open.size(), tasks);
    lease_id.open.back()({});
    lease_id.open.back()(verdict::error("a second answer"));
    scheduler.settle();
  }
  CHECK_EQUAL(pods_of(scheduler.bound()), {"a", "b", "bad"});
}

TEST(the late end of a task does not end the wait of the next attempt) {
  queue lease_id;
  rig scheduler{
    profile_with({{.permit = [&](const auto&...) { return step::after(lease_id.hand_in(), 5s); }}})};
  scheduler.edit({{a_node{}}, {a_pod{}}});
  scheduler.pass(5s);
  CHECK_CONTAINS(scheduler.condition_of("pod"),
                 "rejected due to timeout after waiting 5s at plugin Scripted");
  scheduler.edit({{a_node{"other"}}});
  scheduler.pass(2s);
  CHECK_EQUAL(lease_id.open.size(), 2);
  lease_id.open.front()({});
  scheduler.settle();
  CHECK_EQUAL(scheduler.bound(), {});
}

TEST(a Bind task keeps the room until its outcome is definite) {
  queue lease_id;
  const script binder{.bind = [&](const placement& where) {
    return where.pod->name == "first" ? bind_result{.task = lease_id.hand_in(), .limit = 2s} : bind_result{};
  }};
  const auto first = a_pod{"first"}.requests("cpu: 3");
  const auto begin = [&](rig& scheduler) {
    lease_id.open.clear();
    scheduler.edit({{a_node{"n1"}}, {first, a_pod{"second"}.requests("cpu: 3")}});
    CHECK_EQUAL(lease_id.open.size(), 1);
  };
  {
    const story told{"a refusal"};
    rig scheduler{profile_with({binder})};
    begin(scheduler);
    lease_id.open.back()(verdict::error("no"));
    scheduler.settle();
    CHECK_EQUAL(scheduler.bound(), {"second:n1"});
  }
  {
    const story told{"skip"};
    rig scheduler{profile_with({binder})};
    begin(scheduler);
    lease_id.open.back()(verdict::skip());
    scheduler.settle();
    CHECK_EQUAL(scheduler.bound(), {"first:n1"});
  }
  {
    const story told{"no answer, a refusal, and then the first try commits"};
    rig scheduler{profile_with({binder})};
    begin(scheduler);
    scheduler.pass(2200ms);
    CHECK_EQUAL(lease_id.open.size(), 2);
    lease_id.open.back()(verdict::error("no"));
    scheduler.pass(20s);
    scheduler.cluster.apply(model::bind_pod{first, "n1"});
    scheduler.pass(100s);
    CHECK_EQUAL(scheduler.bound(), {"first:n1"});
    CHECK_EQUAL(std::ranges::count(scheduler.events, "Successfully assigned default/first to n1"), 1);
  }
  {
    const story told{"a success that binds nothing"};
    rig scheduler{profile_with({binder})};
    begin(scheduler);
    lease_id.open.back()({});
    scheduler.pass(60s);
    CHECK_EQUAL(scheduler.bound(), {});
    scheduler.pass(11s);
    CHECK_EQUAL(scheduler.bound(), {"second:n1"});
  }
}

TEST(a Bind task may have no limit to speak of) {
  queue lease_id;
  rig scheduler{profile_with({{.bind = [&](const placement&) {
    return bind_result{.task = lease_id.hand_in(), .limit = model::duration::max()};
  }}})};
  scheduler.pass(1s);
  scheduler.edit({{a_node{}}, {a_pod{}}});
  scheduler.pass(100s);
  CHECK_EQUAL(lease_id.open.size(), 1);
}

TEST(names may have a domain and may not be taken) {
  const auto refusal = [](const std::string& name) {
    auto known = built_in_plugins({});
    auto entry = describe<plain>();
    entry.name = name;
    return refusal_of([&] { add_plugins(known, {describe<plain>(), entry}); });
  };
  CHECK_EQUAL(refusal("example.org/Plain"), "accepted");
  for (const auto* taken : {"example.com/Plain", "NodePorts", "Extender"})
    CHECK_CONTAINS(refusal(taken), fmt::format("the plugin \"{}\" is registered twice", taken));
  CHECK_CONTAINS(refusal("two words"), "has no valid name");
  CHECK_CONTAINS(refusal_of([] {
                   profile_of("pluginConfig: [{name: example.com/Plain, args: {a: 1}}]",
                              {describe<plain>(1)});
                 }),
                 R"(profiles[0].pluginConfig[0].args: "example.com/Plain" takes no args)");
}

TEST(annotations are kept only for a plugin that may read them) {
  const auto pod = a_pod{}.with("metadata: {annotations: {b: two, a: one}}");
  CHECK_EQUAL(pod.decoded(profile_of()->decoding)->annotations, {});
  CHECK_EQUAL(pod.decoded(profile_of({}, {describe<plain>()})->decoding)->annotations, {});
  CHECK_EQUAL(pod.decoded(profile_of({}, {describe<plain>(1)})->decoding)->annotations,
              {{"a", "one"}, {"b", "two"}});
  auto narrow = describe<plain>(1);
  narrow.reads = {.pod_annotations = model::name_set::of({"b"})};
  CHECK_EQUAL(pod.decoded(profile_of({}, {narrow})->decoding)->annotations, {{"b", "two"}});
}

} // namespace usher::test::outside_plugins_suite
