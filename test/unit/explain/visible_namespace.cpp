// An explanation for a reader who may see only one namespace.
#include "usher/config/profiles.hpp"
#include "usher/explain/pod/explanation_output.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/plugins/plugin_file.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/dice.hpp"
#include "usher/test/support/gangs.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include <map>

namespace usher::test::visible_namespace_suite {
namespace {

using namespace plugins;

/// It is in every name and label of the other namespaces, and nowhere else.
constexpr auto marker = "qzx";

/// Lets a pod with the label `alone` onto empty nodes only, and tells all that it knows of the others.
struct talkative final : filter_plugin {
  static constexpr std::string_view name = "Talkative";

  static std::string all_about(const node_info& node) {
    std::string text = "shares " + node.node->name + " with";
    for (const auto& [pod, reservations] : node.pods) {
      text += fmt::format(" {} (lock-{}.held in '{}')", pod->full_name(), pod->name, pod->namespace_name);
      for (const auto& [key, value] : pod->labels)
        text += fmt::format(" {}={},{}:{}", key, value, value, key);
    }
    return text;
  }
  verdict filter(const subject& who, const node_info& node) const override {
    const auto* mode = find_label(who.pod.labels, "alone");
    if (mode == nullptr || node.pods.empty())
      return {};
    if (*mode == "throws")
      throw std::runtime_error{all_about(node)};
    return verdict::unschedulable(all_about(node));
  }
  obstacles describe_rejection(const subject& /*who*/, const node_info& node,
                               const verdict& /*answer*/) const override {
    return {obstacle{"company",
                     "would be " + all_about(node),
                     {edit::to_pod("accept that it " + all_about(node), 1,
                                   [](model::pod& pod) { pod.labels = pod.labels.without("alone"); })}}};
  }
};

profiles_ptr with_talkative() {
  auto known = built_in_plugins({});
  known.push_back(describe<talkative>(0));
  return config::build_profiles(configuration_of("profiles: [{}]"), known, {}, {});
}

std::string in_every_form(const explain::explanation& answer) {
  return to_text(answer) + to_text(answer, true) + serialize(to_json(answer));
}

a_pod with_some_rule(dice& roll, const a_pod& pod) {
  switch (roll.below(6)) {
  case 0:
    return pod.container("ports: [{hostPort: 80}]");
  case 1:
    return pod.spec("volumes: [{name: v, gcePersistentDisk: {pdName: shared}}]");
  default:
    return pod;
  }
}

model::manifests shared_cluster(dice& roll) {
  model::manifests cluster;
  const int size = 1 + roll.below(4);
  for (int i = 0; i < size; ++i)
    cluster.nodes.push_back(
      a_node{fmt::format("n{}", i)}.labels(fmt::format("kubernetes.io/hostname: n{}, zone: z{}", i, i % 2)));
  for (int i = 0; i < 3 * size; ++i) {
    const auto node = fmt::format("n{}", roll.below(size));
    const bool is_own = roll.one_in(4);
    auto pod = is_own ? a_pod{fmt::format("own{}", i)}
                      : a_pod{fmt::format("qzx-pod-{}", i)}
                          .in(fmt::format("qzx-space{}", roll.below(2)))
                          .labels(fmt::format("tier: db, qzx.io/key{0}: Qzx_qzx{0}", i));
    pod = with_some_rule(roll, pod).requests(fmt::format("cpu: {}m", 500 + 250 * roll.below(4)));
    if (!is_own && roll.one_in(5))
      pod = pod.avoids("topologyKey: zone, namespaceSelector: {}, labelSelector: {matchExpressions: "
                       "[{key: app, operator: In, values: [web, qzx-rival]}]}");
    cluster.pods.push_back(roll.one_in(10) ? pod.priority(9).nominated_to(node) : pod.on(node));
  }
  for (const auto* name : {"qzx-space0", "qzx-space1"})
    cluster.objects.push_back(an_object("Namespace", name, "metadata: {labels: {kind: tenant, qzx: qzx}}"));
  cluster.objects.push_back(an_object("PodDisruptionBudget", "qzx-budget",
                                      "metadata: {namespace: qzx-space0}, spec: {selector: {matchLabels: "
                                      "{tier: db}}}, status: {disruptionsAllowed: 1}"));
  cluster.objects.push_back(a_gang("team", 2));
  cluster.pods.push_back(a_member("team", 0, "cpu: 1").priority(1));
  return cluster;
}

a_pod asking_pod(dice& roll) {
  auto pod = with_some_rule(roll, a_pod{"web"}.labels("app: web"))
               .requests(fmt::format("cpu: {}", 1 + roll.below(4)))
               .priority(roll.below(2));
  constexpr auto tenants = "topologyKey: zone, namespaceSelector: {matchLabels: {kind: tenant}}";
  switch (roll.below(8)) {
  case 0:
    return pod.avoids(fmt::format("{}, labelSelector: {{matchLabels: {{tier: db}}}}", tenants));
  case 1:
    return pod.needs(fmt::format("{}, labelSelector: {{matchLabels: {{tier: cache}}}}", tenants));
  case 2:
    return pod.labels("alone: waits");
  case 3:
    return pod.labels("alone: throws");
  case 4:
    return pod.labels("scheduling.x-k8s.io/pod-group: team");
  default:
    return pod;
  }
}

} // namespace

TEST(on random clusters no form of the answer has a word of another namespace) {
  const std::array profiles{profile_of(), with_talkative()};
  std::map<std::string, std::size_t> seen;
  const strings phrases{"is taken by a pod of another namespace",
                        "is in use by a pod of another namespace",
                        "pods of other namespaces are in the same zone",
                        "repels this pod",
                        "there is none in its namespaces",
                        "move a pod of another namespace off",
                        "It would preempt 2 pods of other namespaces",
                        "victimsOfOtherNamespaces",
                        "The gang would preempt a pod of another namespace",
                        "default/own",
                        "would be shares n0 with (hidden)",
                        "accept that it shares",
                        "it threw: shares"};
  std::size_t telling = 0;
  for (std::uint32_t seed = 1; seed <= seeds(400); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    dice roll{seed};
    const auto cluster = shared_cluster(roll);
    const auto& profile = profiles.at(seed % 2);
    explain::sandbox box{cluster, *profile};
    explain::request asked{
      .pod = asking_pod(roll), .node = roll.one_in(5) ? "n0" : "", .others = cluster.pods};
    const auto whole = explain::explain(asked, profile, box);
    asked.visible_namespace = "default";
    const auto limited = explain::explain(asked, profile, box);
    const auto text = in_every_form(limited);
    CHECK_EQUAL(text.find(marker) == text.npos ? "" : text, "");
    CHECK_EQUAL(limited.node, whole.node);
    CHECK_EQUAL(limited.causes.size(), whole.causes.size());
    CHECK_EQUAL(limited.remedies.size(), whole.remedies.size());
    CHECK_EQUAL(limited.failure.victims.size() + limited.unseen_victims, whole.failure.victims.size());
    telling += in_every_form(whole).find(marker) != text.npos ? 1 : 0;
    for (const auto& each : phrases)
      seen[each] += text.find(each) != text.npos ? 1 : 0;
  }
  CHECK(telling > seeds(400) / 3);
  for (const auto& [phrase, count] : seen)
    CHECK_EQUAL(count > 0 ? "" : phrase, "");
}

TEST(an outside plugin keeps the words that the reader knows anyway) {
  const model::manifests cluster{
    {a_node{"prod-1"}},
    {a_pod{"db"}.in("prod").labels("alone: secret").on("prod-1"), a_pod{"mine"}.on("prod-1")}};
  const auto profiles = with_talkative();
  explain::sandbox box{cluster, *profiles};
  const auto answer =
    explain::explain({.pod = a_pod{}.labels("alone: waits"), .visible_namespace = "default"}, profiles, box);
  CHECK_EQUAL(answer.causes.at(0).obstacles.at(0).reason,
              "shares prod-1 with (hidden) ((hidden) in '(hidden)') (hidden),(hidden):alone default/mine "
              "(lock-mine.held in 'default')");
}

TEST(a pod of another namespace is not explained) {
  explain::sandbox box;
  CHECK_EQUAL(refusal_of([&] {
                explain::explain({.pod = a_pod{}.in("qzx"), .visible_namespace = "a"}, profile_of(), box);
              }),
              R"(the pod is not in the namespace "a")");
}

} // namespace usher::test::visible_namespace_suite
