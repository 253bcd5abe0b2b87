// A replica that is recognised by its text has to come out as if it had been parsed.

#include "usher/explain/cluster/cluster_builder.hpp"
#include "usher/explain/manifests/files.hpp"
#include "usher/test/support/dice.hpp"
#include "usher/test/support/scratch_folder.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/format.h>

namespace usher::test::replica_texts_suite {
namespace {

/// Each `#` stands before a string that some replica changes.
constexpr std::string_view original_pod = R"({"kind": "Pod", "metadata": {"name": "@name", "uid": "@uid",
  "resourceVersion": "#1", "creationTimestamp": "#2026-01-01T00:00:00Z", "namespace": "#shop",
  "labels": {"app": "#web"}, "annotations": {"ip": "#10", "mine": "#a", "karpenter.sh/do-not-disrupt": "#true"},
  "ownerReferences": [{"apiVersion": "apps/v1", "kind": "#ReplicaSet", "name": "#web", "controller": true}]},
 "spec": {"nodeName": "@node", "priority": 0, "priorityClassName": "#low",
  "containers": [{"name": "#main", "image": "#web:1", "env": [{"name": "#A", "value": "#b"}],
    "resources": {"requests": {"cpu": "#1"}}, "volumeMounts": [{"name": "#token"}]}],
  "volumes": [{"name": "#token", "@source": {}}]},
 "status": {"phase": "#Running", "startTime": "#2026-01-01T00:00:01Z", "podIP": "#10",
  "conditions": [{"type": "#PodScheduled", "status": "#False", "reason": "#Unschedulable", "message": "#none"}]}})";
constexpr std::string_view original_node = R"({"kind": "Node", "metadata": {"name": "@name", "uid": "@uid",
  "creationTimestamp": "#2026-01-01T00:00:00Z", "annotations": {"ttl": "#0", "mine": "#a"},
  "labels": {"zone": "@node", "host": "@name", "#x": "#small", "#pool": "#web", "role": "#"}},
 "spec": {"providerID": "@id", "taints": [{"key": "#spot", "value": "#yes", "effect": "NoSchedule"}]},
 "status": {"allocatable": {"cpu": "#1", "pods": "110"}, "images": [{"names": ["#web:1"], "sizeBytes": 5}],
  "declaredFeatures": ["#Resize"], "nodeInfo": {"machineID": "@id", "kubeletVersion": "#v1.34.3"},
  "conditions": [{"type": "#Ready", "status": "#True", "lastHeartbeatTime": "#2026-01-01T00:00:00Z"}]}})";

std::string replica(std::string_view original, dice& roll, int number, std::size_t changes_one_in,
                    bool may_be_wrong) {
  std::string text;
  for (std::size_t at = 0; at < original.size(); ++at) {
    if (original[at] != '#' && original[at] != '@') {
      text += original[at];
      continue;
    }
    const auto word = original.substr(at + 1, original.find('"', at) - at - 1);
    const bool is_time = word.starts_with("2026");
    if (original[at] == '@')
      text += word == "node"     ? roll.one_of({"", "n1", "node-2"})
              : word == "source" ? roll.one_of({"projected", "projected", "projected", "ephemeral"})
                                 : fmt::format("{}-{}", word, may_be_wrong && roll.one_in(100) ? 0 : number);
    else if (!roll.one_in(changes_one_in))
      text += word;
    else if (may_be_wrong && roll.one_in(5))
      text += roll.one_of({"", "\\", "\\x", "a\tb", "soon", "\"", "\",\"nodeName\":\"other"});
    else
      text += is_time       ? roll.one_of({"2026-03-04T05:06:07Z", "2026-03-04T05:06:07+01:00"})
              : word == "1" ? roll.one_of({"2", "100"})
                            : roll.one_of({"DaemonSet", "Failed", "x", "a\\\"b", "\\u0041"});
    at += word.size();
  }
  return text;
}

struct reading {
  std::vector<model::pod> pods;
  std::vector<model::node> nodes;
  strings facts;
  std::string refusal;
  std::size_t documents = 0;
};

reading read(const std::string& path, bool recognises_replicas) {
  model::cluster_builder builder{{.kept = {model::name_set::of({"mine"}), model::name_set::of({"mine"})}}};
  builder.keeps_details = true;
  reading result;
  model::file_listener listener{[&](const model::document& each) {
    ++result.documents;
    builder.add(each, model::role::state);
  }};
  if (recognises_replicas)
    listener.last_template = [&](const model::replica_fields& fields) {
      return builder.last_template(fields);
    };
  result.refusal = refusal_of([&] {
    model::read_files(strings{path}, listener);
    const auto input = builder.finish();
    result.facts = input.caveats;
    for (const auto& each : input.stored.nodes)
      result.nodes.push_back(*each);
    for (const auto& each : input.stored.pods) {
      const auto& facts = each.facts;
      result.pods.push_back(*each.pod);
      result.facts.push_back(fmt::format("{} {} {} {} {} {}", facts.place, facts.created_at, facts.pin,
                                         facts.owner_kind, facts.owner_name, facts.priority_class));
    }
  });
  return result;
}

/// Each item is like one of the originals.
void compare_readings(const std::vector<std::string_view>& originals) {
  const scratch_folder folder;
  std::size_t recognised = 0, refused = 0;
  for (std::uint32_t seed = 1; seed <= seeds(200); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    dice roll{seed};
    strings items;
    const int count = seed % 50 == 0 ? 700 : 40; // The former take more than one piece of a file.
    for (const auto changes = roll.one_of<std::size_t>({10, 60, 400}); std::ssize(items) < count;)
      items.push_back(
        replica(roll.element_of(originals), roll, static_cast<int>(items.size()), changes, seed % 2 == 1));
    const auto path =
      folder.write(fmt::format("{}.json", seed),
                   fmt::format("{{\"kind\": \"List\", \"items\": [\n{}\n]}}", fmt::join(items, " ,\n")));
    const auto parsed = read(path, false), compared = read(path, true);
    CHECK_EQUAL(compared.refusal, parsed.refusal);
    CHECK(compared.pods == parsed.pods);
    CHECK(compared.nodes == parsed.nodes);
    CHECK_EQUAL(compared.facts, parsed.facts);
    recognised += parsed.documents - compared.documents;
    refused += parsed.refusal != "accepted" ? 1 : 0;
  }
  CHECK(recognised > 8 * seeds(200) && refused > seeds(200) / 10);
}

} // namespace

TEST(replicas come out as if each had been parsed and so do their faults) {
  compare_readings({original_pod});
  compare_readings({original_node});
  compare_readings({original_pod, original_node});
}

TEST(of a field that is there twice the last counts) {
  const scratch_folder folder;
  const auto items = {R"("name": "a", "name": "a")", R"("name": "b", "name": "a")"};
  for (const auto* kind : {"Pod", "Node"}) {
    strings objects;
    objects.reserve(items.size());
    for (const auto* names : items)
      objects.push_back(fmt::format(
        R"({{"kind": "{}", "metadata": {{{}, "uid": "{}"}}, "spec": {{"nodeName": "n", "priority": 0}}}})",
        kind, names, objects.size()));
    const auto path = folder.write(
      "twice.json", fmt::format(R"({{"kind": "List", "items": [{}]}})", fmt::join(objects, ",")));
    CHECK_CONTAINS(read(path, true).refusal, "appears twice");
  }
}

} // namespace usher::test::replica_texts_suite
