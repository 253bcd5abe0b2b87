#include "usher/test/support/judge.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::pod_affinity_suite {
namespace {

std::vector<model::node_ptr> nodes() {
  return {a_node{"a1"}.labels("host: a1, zone: a"), a_node{"a2"}.labels("host: a2, zone: a"),
          a_node{"b1"}.labels("host: b1, zone: b"), a_node{"x1"}.labels("host: x1")};
}

std::vector<model::object_ptr> namespaces() {
  return {an_object("Namespace", "default"),
          an_object("Namespace", "team", "metadata: {labels: {env: prod}}")};
}

std::string about(std::string_view pairs, std::string_view key = "zone", std::string_view more = "") {
  return fmt::format("labelSelector: {{matchLabels: {{{}}}}}, topologyKey: {}, {}", pairs, key, more);
}

a_pod preferring(const a_pod& pod, std::string_view kind, int weight, std::string_view term) {
  return pod.spec(fmt::format("affinity: {{{}: {{preferredDuringSchedulingIgnoredDuringExecution: "
                              "[{{weight: {}, podAffinityTerm: {{{}}}}}]}}}}",
                              kind, weight, term));
}

} // namespace

TEST(required terms tie a pod to the domains of other pods or keep it out of them) {
  struct row {
    std::string name;
    std::vector<model::pod_ptr> placed;
    model::pod_ptr pod;
    std::string fitting;
  };
  const auto db = a_pod{"db"}.labels("app: db");
  const auto web = a_pod{"web"}.labels("app: web");
  const auto in_prod = "namespaceSelector: {matchLabels: {env: prod}}";
  const auto not_prod = "namespaceSelector: {matchExpressions: [{key: env, operator: DoesNotExist}]}";
  const std::vector<row> rows{
    {"in its zone", {db.on("a1")}, web.needs(about("app: db")), "a1 a2"},
    {"on its host", {db.on("a1")}, web.needs(about("app: db", "host")), "a1"},
    {"a terminating pod counts", {db.on("b1").terminating()}, web.needs(about("app: db")), "b1"},
    {"there is none", {}, web.needs(about("app: db")), ""},
    {"the first of its kind needs only the key", {}, web.needs(about("app: web")), "a1 a2 b1"},
    {"as if one outside every domain were not there",
     {a_pod{"old"}.labels("app: web").on("x1")},
     web.needs(about("app: web")),
     "a1 a2 b1"},
    {"one pod has to match every term",
     {db.on("a1"), a_pod{"fast"}.labels("disk: ssd").on("a1")},
     web.needs(about("app: db") + "}, {" + about("disk: ssd")),
     ""},
    {"and here one does",
     {db.labels("disk: ssd").on("a1")},
     web.needs(about("app: db") + "}, {" + about("disk: ssd", "host")),
     "a1"},
    {"away from it", {db.on("a1")}, web.avoids(about("app: db")), "b1 x1"},
    {"each anti-affinity term counts alone",
     {db.on("a1"), a_pod{"fast"}.labels("disk: ssd").on("b1")},
     web.avoids(about("app: db", "host") + "}, {" + about("disk: ssd")),
     "a2 x1"},
    {"no selector selects no pod", {db.on("a1")}, web.avoids("topologyKey: zone"), "a1 a2 b1 x1"},
    {"a placed pod repels", {db.on("a1").avoids(about("app: web"))}, web, "b1 x1"},
    {"but does not compel", {db.on("a1").needs(about("app: web"))}, web, "a1 a2 b1 x1"},
    {"only its own namespace", {db.in("team").on("a1")}, web.needs(about("app: db")), ""},
    {"a namespace by name",
     {db.in("team").on("a1")},
     web.needs(about("app: db", "zone", "namespaces: [team]")),
     "a1 a2"},
    {"or by label",
     {db.in("team").on("a1"), a_pod{"own"}.labels("app: db").on("b1")},
     web.needs(about("app: db", "zone", in_prod)),
     "a1 a2"},
    {"a placed pod selects by namespace label",
     {db.on("a1").avoids(about("app: web", "zone", in_prod))},
     web.in("team"),
     "b1 x1"},
    {"and then not its own namespace",
     {db.on("a1").avoids(about("app: web", "zone", in_prod))},
     web,
     "a1 a2 b1 x1"},
    {"an incoming selector that only excludes selects all",
     {db.in("team").on("a1")},
     web.avoids(about("app: db", "zone", not_prod)),
     "b1 x1"},
    {"but that of a placed pod does not",
     {db.on("a1").avoids(about("app: web", "zone", not_prod))},
     web.in("team"),
     "a1 a2 b1 x1"},
    {"a nominee is avoided on its own node",
     {db.nominated_to("a1")},
     web.avoids(about("app: db")),
     "a2 b1 x1"},
    {"and repels there",
     {db.nominated_to("a1").avoids(about("app: web"))},
     web.avoids(about("app: other")),
     "a2 b1 x1"},
    {"but is no company", {db.nominated_to("a1")}, web.needs(about("app: db")), ""},
  };
  for (const auto& [name, placed, pod, fitting] : rows) {
    const story told{name};
    CHECK_EQUAL(judge{nodes(), placed, profile_of(), namespaces()}.fitting(pod), fitting);
  }
}

TEST(the terms of both sides add up to the score) {
  const auto web = a_pod{"web"}.labels("app: web");
  const std::vector<model::pod_ptr> placed{
    a_pod{"db"}.labels("app: db").on("a1"),
    preferring(a_pod{"shy"}.on("a2"), "podAntiAffinity", 10, about("app: web", "host")),
    a_pod{"clingy"}.on("b1").needs(about("app: web"))};
  const auto scores = [&](const a_pod& pod, std::string_view args) {
    return judge{nodes(), placed,
                 profile_of(fmt::format("pluginConfig: [{{name: InterPodAffinity, args: {{{}}}}}]", args))}
      .scores(pod, "InterPodAffinity");
  };
  const auto keen = preferring(web, "podAffinity", 40, about("app: db"));
  CHECK_EQUAL(scores(web, ""), {90, 0, 100, 90});
  CHECK_EQUAL(scores(web, "hardPodAffinityWeight: 0"), {100, 0, 100, 100});
  CHECK_EQUAL(scores(keen, "hardPodAffinityWeight: 20"), {100, 75, 50, 0});
  CHECK_EQUAL(scores(web, "ignorePreferredTermsOfExistingPods: true"), {});
  CHECK_EQUAL(scores(keen, "ignorePreferredTermsOfExistingPods: true"), {100, 75, 2, 0});
  // 29 of 100, divided first.
  CHECK_EQUAL(scores(preferring(web, "podAffinity", 100, about("app: db")), "hardPodAffinityWeight: 29"),
              {100, 90, 28, 0});
}

TEST(terms that are too many to count apart repel all the same) {
  for (const int pools : {3, 40}) {
    std::vector<model::node_ptr> all;
    std::vector<model::pod_ptr> placed;
    for (int i = 0; i <= pools; ++i) {
      for (int j = 0; j < 1 + i % 2; ++j) // A pool of one node counts by itself.
        all.push_back(a_node{fmt::format("n{}-{}", i, j)}.labels(fmt::format("pool: p{}", i)));
      if (i > 0)
        placed.push_back(a_pod{std::to_string(i)}
                           .on(fmt::format("n{}-0", i))
                           .avoids(fmt::format("topologyKey: pool, labelSelector: {{matchExpressions: "
                                               "[{{key: job, operator: NotIn, values: [j{}]}}]}}",
                                               i)));
    }
    const judge cluster{all, placed};
    CHECK_EQUAL(cluster.fitting(a_pod{}.labels("job: new")), "n0-0");
    CHECK_EQUAL(cluster.fitting(a_pod{}.labels("job: j3")), "n0-0 n3-0 n3-1");
  }
}

TEST(a selector of bare pairs is refused rather than read as selecting everything) {
  CHECK_CONTAINS(refusal_of([] { a_pod{}.avoids("topologyKey: zone, labelSelector: {app: db}").decoded(); }),
                 "labelSelector.app: unknown field");
}

TEST(label keys are folded into a term only if no API server has done it) {
  const auto selector = [](std::string_view term, bool is_new) {
    const auto pod = a_pod{}
                       .labels("rev: '2', team: a")
                       .avoids(term)
                       .with(is_new ? "metadata: {resourceVersion: null}" : "")
                       .decoded({.apply_defaults = true});
    return show(pod->spec.affinity_terms.copy().at(0).selector->requirements);
  };
  const auto fresh =
    "topologyKey: zone, labelSelector: {}, matchLabelKeys: [rev, absent], mismatchLabelKeys: [team]";
  CHECK_EQUAL(selector(fresh, true), R"({{"rev", 0, {"2"}}, {"team", 1, {"a"}}})");
  CHECK_EQUAL(selector(fresh, false), "{}");
  CHECK_EQUAL(selector(about("rev: '1'", "zone", "matchLabelKeys: [rev]"), true), R"({{"rev", 0, {"1"}}})");
}

} // namespace usher::test::pod_affinity_suite
