// Searches for devices that take longer than one attempt has, on a clock that moves at each reading.

#include "usher/config/versions.hpp"
#include "usher/plugins/devices/node_searches.hpp"
#include "usher/plugins/indexes/node_local/update_local_objects.hpp"
#include "usher/plugins/runtime/plain_loop.hpp"
#include "usher/plugins/runtime/unfinished.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/format.h>

namespace usher::test::slow_searches_suite {
namespace {

using namespace std::chrono_literals;
using fmt::format;

/// The pod wants any four devices, and then three of one kind. A node has its devices in pairs, so the search
/// tries every four. If it `fits`, its first three are of one kind, and those are the last that the four
/// leave.
struct cluster {
  static constexpr int quick = 10;
  static constexpr int slow = 18;
  static constexpr int hopeless = 60;

  explicit cluster(int minor = 34) : profiles(profile_of({}, {}, config::features_of({minor}, {}))) {
    searches().use_clock([this] { return now += a_reading; });
    put(a_device_class());
    put(a_device_claim("any", gpus(4)));
    put(a_device_claim("trio", gpus(3), "spec: {devices: {constraints: [{matchAttribute: gpu.io/kind}]}}"));
  }

  plugins::node_searches& searches() const { return table.index<plugins::node_searches>(); }

  void put(const model::object_ptr& object) { table.apply(plugins::object_change{nullptr, object}); }

  void add(const std::string& name, int devices, bool fits = false) {
    std::string all;
    for (int i = 0; i < devices; ++i)
      all += format("{{name: d{}, attributes: {{kind: {{int: {}}}}}}},", i, fits && i < 3 ? -1 : i / 2);
    table.apply(plugins::node_change{nullptr, a_host(name)});
    put(a_slice(name, all));
  }

  void add_many(int nodes, int devices) {
    for (int i = 0; i < nodes; ++i)
      add(format("n{}", i), devices);
  }

  /// The node, or the message.
  std::string attempt(const model::pod_ptr& pod = claiming(a_pod{}, {"any", "trio"})) {
    update_local_objects(table);
    const auto began_at = now;
    const auto& profile = profiles->all.front();
    const auto attempt = prepare(profile, pod, table);
    const auto outcome = plain_loop(profile, attempt, table).outcome;
    longest = std::max<model::duration>(longest, now - began_at);
    why = {};
    if (const auto* winner = std::get_if<plugins::candidate>(&outcome)) {
      choices = winner->choices;
      return winner->node;
    }
    if (const auto* error = std::get_if<plugins::attempt_error>(&outcome))
      return error->message;
    why = conclude_unschedulable(profile, attempt, table, std::get<plugins::diagnosis>(outcome));
    return why.message;
  }

  std::string finish(const std::function<void()>& in_between = [] {}) {
    for (attempts = 1; attempts < 1000; ++attempts, in_between())
      if (auto result = attempt(); !is_unfinished(why))
        return result;
    return "it never ends";
  }

  strings devices_given() const {
    strings names;
    for (const auto& [plugin, chosen] : choices.entries)
      if (profiles->all.front().name_of(plugin) == "DynamicResources")
        for (const auto& claim : chosen.as<std::vector<model::allocation>>())
          for (const auto& each : claim.devices)
            names.push_back(each.device);
    return names;
  }

  plugins::profiles_ptr profiles;
  plugins::node_table table;
  model::instant now;
  model::duration a_reading = 5ms;
  model::duration longest{};
  int attempts = 0;
  plugins::failure why;
  plugins::plugin_states choices;
};

const strings& first_solution() {
  static const strings devices{"d3", "d4", "d5", "d6", "d0", "d1", "d2"};
  return devices;
}

} // namespace

TEST(many nodes that each take a while do not hide the one that fits) {
  for (const int minor : {34, 36}) {
    cluster nodes{minor};
    nodes.add_many(200, cluster::quick);
    nodes.add("z", cluster::quick, true);
    CHECK_EQUAL(nodes.finish(), "z");
    CHECK_EQUAL(nodes.devices_given(), first_solution());
    CHECK(nodes.attempts > 5);
    CHECK(nodes.longest < 6s); // With two readings for each node that is turned away.
  }
}

TEST(a node has its whole time-out however many hopeless ones are before it) {
  cluster alone;
  alone.add("z", cluster::slow, true);
  CHECK_EQUAL(alone.finish(), "z");
  CHECK(alone.longest > 2s);

  cluster nodes;
  nodes.add_many(20, cluster::hopeless);
  nodes.add("z", cluster::slow, true);
  CHECK_EQUAL(nodes.finish(), "z");
  CHECK_EQUAL(nodes.devices_given(), first_solution());
  CHECK(nodes.longest < 12500ms);
}

TEST(nodes that keep changing do not keep the others from their turn) {
  cluster nodes;
  nodes.add_many(50, cluster::quick);
  nodes.add("z", cluster::slow, true);
  int edition = 0;
  CHECK_EQUAL(nodes.finish([&] {
    nodes.put(
      a_slice("shared", "", "allNodes: true", format("spec: {{pool: {{generation: {}}}}}", ++edition)));
  }),
              "z");
  CHECK(nodes.attempts < 100);
}

TEST(a search that cannot end times out once and is tried again after a change or a rest) {
  cluster nodes;
  nodes.add_many(5, cluster::hopeless);
  CHECK_CONTAINS(nodes.finish(), "0/5 nodes are available: 5 timed out trying to allocate devices.");
  CHECK(nodes.longest > 10s);

  nodes.longest = {};
  CHECK_CONTAINS(nodes.attempt(), "5 timed out");
  CHECK(nodes.longest < 100ms);
  nodes.add("n3", cluster::slow, true);
  CHECK_EQUAL(nodes.finish(), "n3");

  nodes.add("n3", cluster::hopeless);
  CHECK_CONTAINS(nodes.attempt(), "5 timed out");
  nodes.now += 5min;
  CHECK_CONTAINS(nodes.attempt(), "5 node(s) had yet to be searched for devices");
}

TEST(from 1.36 only a whole time-out is an error) {
  cluster nodes{36};
  nodes.add_many(2, cluster::hopeless);
  CHECK_EQUAL(nodes.finish(),
              R"(running "DynamicResources" filter plugin: timed out trying to allocate devices)");
  CHECK(nodes.longest > 10s);
}

TEST(nobody is evicted while a node may yet fit and a search for victims is finished too) {
  for (const bool has_free_node : {true, false}) {
    cluster nodes;
    nodes.add("full", has_free_node ? cluster::quick : cluster::slow, true);
    nodes.table.apply(plugins::placement_change{"full", nullptr, a_pod{"low"}.requests("cpu: 4").on("full")});
    nodes.add("z", has_free_node ? cluster::slow : 1, true);
    const auto urgent = claiming(a_pod{}.requests("cpu: 1").spec("priority: 1"), {"any", "trio"});
    auto result = nodes.attempt(urgent);
    CHECK(is_unfinished(nodes.why));
    for (int i = 0; i < 10 && is_unfinished(nodes.why); ++i) {
      CHECK(nodes.why.victims.empty());
      result = nodes.attempt(urgent);
    }
    CHECK_EQUAL(result == "z", has_free_node);
    CHECK_EQUAL(nodes.why.victims.size(), has_free_node ? 0 : 1);
  }
}

TEST(quick searches leave nothing behind and slow ones only so much) {
  cluster nodes;
  nodes.a_reading = 1us;
  nodes.add("n1", 9, true);
  CHECK_EQUAL(nodes.attempt(), "n1");
  CHECK(nodes.searches().memory().empty());

  nodes.a_reading = 10ms;
  for (int i = 0; i < 200; ++i) {
    nodes.put(a_device_claim("any", gpus(4, format("r{}", i))));
    CHECK_EQUAL(nodes.attempt(), "n1");
  }
  CHECK_EQUAL(nodes.searches().memory().size(), 2 * plugins::search_memory::most_demands);
  for (int i = 0; i < 2000; ++i) {
    nodes.table.apply(plugins::node_change{nullptr, a_host("n1", format("zone{}", i))});
    CHECK_EQUAL(nodes.attempt(), "n1");
  }
  CHECK(nodes.searches().memory().size() < 1200);
}

} // namespace usher::test::slow_searches_suite
