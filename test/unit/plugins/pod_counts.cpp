#include "usher/plugins/indexes/pods/pod_counts.hpp"

#include "usher/plugins/indexes/pods/domain_counts.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/random_objects.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::pod_counts_suite {
namespace {

using namespace plugins;

pod_query app(const std::string& name) {
  return {{"default"}, false, model::label_selector::of({{"app", name}})};
}

struct counted_node {
  node_table table;
  pod_counts& counter = table.index<pod_counts>();

  counted_node() { table.apply(node_change{nullptr, a_node{}.labels("zone: a")}); }

  std::int32_t count(const pod_set& group) {
    return counter.by_domain(table, group, node_scope{"zone"}).total();
  }

  void pass_a_generation() {
    const model::pod_ptr passer = a_pod{"passer"};
    for (std::size_t i = 0; i <= pod_counts::generation / 2; ++i) {
      table.apply(placement_change{"node", nullptr, passer});
      table.apply(placement_change{"node", passer, nullptr});
    }
  }
};

} // namespace

TEST(sparse counts are the same as an array of them) {
  for (std::uint32_t seed = 1; seed <= seeds(20); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    dice roll{seed};
    std::vector<std::int32_t> wanted(roll.one_of({10, 100, 5000}));
    sparse_counts counts;
    for (int step = 0; step < 300; ++step) {
      const auto index = roll.below(wanted.size());
      const auto change = wanted[index] > 0 && roll.one_in(2) ? -wanted[index] : 1;
      CHECK_EQUAL(counts.add(index, change), wanted[index] += change);
    }
    std::vector<std::int32_t> copied(wanted.size(), -1);
    counts.copy_to(copied);
    CHECK_EQUAL(copied, wanted);
    CHECK_EQUAL(counts.size(), wanted.size() - std::ranges::count(wanted, 0));
  }
}

TEST(a label that many queries share does not make them all candidates) {
  std::vector<pod_query> queries;
  for (int i = 0; i < 1000; ++i) {
    queries.push_back(
      {{"default"}, false, model::label_selector::of({{"a-tier", "web"}, {"app", std::to_string(i)}})});
    queries.push_back({{std::to_string(i)}, false, model::label_selector::of({{"a-tier", "web"}})});
  }
  query_index<const pod_query> index;
  for (const auto& query : queries)
    index.add(&query, query);
  const auto found = index.candidates_for(*a_pod{}.labels("a-tier: web, app: '500'").decoded());
  CHECK_EQUAL(std::ranges::count(found, &queries[1000]), 1);
  CHECK(found.size() <= 2);
}

TEST(counts that nobody asks for are dropped and made again when needed) {
  counted_node here;
  here.table.apply(placement_change{"node", nullptr, a_pod{"1"}.labels("app: idle")});
  here.table.apply(placement_change{"node", nullptr, a_pod{"2"}.labels("app: busy")});
  CHECK_EQUAL(here.count(app("idle")), 1);
  const auto size_with_one = here.counter.size();
  for (int i = 0; i < 2; ++i) {
    CHECK_EQUAL(here.count(app("busy")), 1);
    here.pass_a_generation();
  }
  CHECK_EQUAL(here.counter.size(), size_with_one);

  here.pass_a_generation();
  CHECK_EQUAL(here.counter.size(), 0);
  here.table.apply(placement_change{"node", nullptr, a_pod{"3"}.labels("app: idle")});
  CHECK_EQUAL(here.count(app("idle")), 2);
}

TEST(questions alone cannot make the counter grow for ever) {
  counted_node here;
  for (std::size_t i = 0; i < 4 * pod_counts::generation; ++i)
    here.count(app(std::to_string(i)));
  CHECK(here.counter.size() < 2 * pod_counts::generation + 10);
}

TEST(summaries of a large table age the counter faster) {
  counted_node here;
  const model::node_ptr breed = a_node{};
  for (int i = 0; i < 20'000; ++i)
    here.table.apply(node_change{nullptr, twin_of(*breed, std::to_string(i))});
  for (std::size_t i = 0; i < 10'000; ++i)
    here.counter.by_block(here.table, app(std::to_string(i)));
  CHECK(here.counter.size() < 4000);
}

TEST(no counts are kept for the scope of one pod of a DaemonSet) {
  counted_node here;
  here.table.apply(placement_change{"node", nullptr, a_pod{}.labels("app: agent")});
  for (int i = 0; i < 100; ++i) {
    const model::requirement named{
      "metadata.name", model::selector_operator::in, {i == 50 ? "node" : std::to_string(i)}};
    node_scope scope{"zone"};
    scope.affinity.required.terms = {{.names = {named}}, {.names = {named}}};
    CHECK_EQUAL(count_by_domain(here.table, app("agent"), scope).total, i == 50 ? 1 : 0);
  }
  CHECK_EQUAL(here.counter.size(), 2);
}

TEST(a term is kept for as long as a placed pod carries it) {
  counted_node here;
  const auto shy = [](std::string_view name) {
    return a_pod{name}.avoids("topologyKey: zone, labelSelector: {}").decoded();
  };
  const auto term = shy("any")->spec.affinity_terms.front();
  here.table.apply(placement_change{"node", nullptr, shy("1")});
  here.table.apply(placement_change{"node", nullptr, shy("2")});
  CHECK_EQUAL(here.count(term), 2);
  here.pass_a_generation();
  here.pass_a_generation();
  here.table.apply(placement_change{"node", shy("1"), nullptr});
  CHECK_EQUAL(here.counter.size(), 1);
  CHECK_EQUAL(here.counter.terms_near(*shy("3")).size(), 1);
  here.table.apply(placement_change{"node", shy("2"), nullptr});
  CHECK_EQUAL(here.counter.size(), 0);
}

} // namespace usher::test::pod_counts_suite
