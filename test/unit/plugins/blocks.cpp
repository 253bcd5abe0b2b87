#include "usher/plugins/indexes/node_local/reach_index.hpp"
#include "usher/plugins/runtime/prepare_attempt.hpp"
#include "usher/scheduling/engine/block_search.hpp"
#include "usher/scheduling/engine/row_grouping.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/random_objects.hpp"
#include "usher/test/support/random_profiles.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

#include <set>

namespace usher::test::blocks_suite {
namespace {

using namespace plugins;

/// Whether `holds(block)` for each block that has some of the rows.
template <class Property>
bool in_every_block(const row_set& rows, Property holds) {
  bool all = true;
  rows.descend(rows.root(), [&](block each) { return all = all && holds(each); });
  return all;
}

/// Whether the scanner reads `answer(row)` for each node, with its leaf and by itself, and bounds it.
template <class Agrees>
bool keeps_its_word(const scanner& scan, const row_set& rows, Agrees agrees) {
  std::vector<leaf_values> answers(rows.leaves());
  for (leaf_id leaf = 0; leaf < rows.leaves(); ++leaf)
    if (rows.mask(leaf) != 0)
      scan.read(leaf, rows.mask(leaf), answers[leaf]);
  return in_every_block(rows, [&](block each) {
    const auto bounds = scan.bounds(each);
    bool holds = true;
    rows.for_each_in(each, [&](row_id row) {
      const auto answer = answers[leaf_of(row)][row % leaf_rows];
      holds &= bounds.lowest <= answer && answer <= bounds.highest;
      if (each.is_leaf()) {
        leaf_values alone{};
        scan.read(each.index, bit_of(row), alone);
        holds &= alone[row % leaf_rows] == answer && agrees(row, answer);
      }
    });
    return holds;
  });
}

/// Nodes of three kinds, grouped as a shard would, with some pods on them.
node_table a_pool(dice& roll, int nodes) {
  node_table table;
  const std::array breeds{random_node(roll, "a"), random_node(roll, "b"), random_node(roll, "c")};
  for (int i = 0; i < nodes; ++i)
    table.apply(node_change{nullptr, twin_of(*roll.element_of(breeds), fmt::format("n{}", i))});
  for (int i = 0; i < 12; ++i)
    table.apply(object_change{nullptr, random_object(roll)});
  for (int i = roll.one_of({5, 60, 600}); i > 0; --i)
    table.apply(
      placement_change{fmt::format("n{}", roll.below(nodes)), nullptr,
                       std::make_shared<model::pod>(random_pod(roll, fmt::format("p{}", i), nodes))});
  table.renumber(scheduling::grouped_rows(table));
  return table;
}

} // namespace

TEST(a row set counts the rows of each block) {
  dice roll{1};
  row_set rows;
  std::set<row_id> wanted;
  for (int step = 1; step <= 3000; ++step) {
    const row_id row = roll.below(2 * step);
    if (roll.one_in(200) && rows.contains(row)) {
      const auto whole =
        roll.one_in(4) && rows.leaves() > 1 ? block{0, leaf_of(row)}.parent() : block{0, leaf_of(row)};
      rows.erase(whole);
      wanted.erase(wanted.lower_bound(whole.first_row()), wanted.lower_bound(whole.end_row()));
    } else if (roll.one_in(2) && rows.contains(row)) {
      rows.erase(row);
      wanted.erase(row);
    } else {
      rows.insert(row);
      wanted.insert(row);
    }
    const story told{fmt::format("step {}", step)};
    if (!CHECK_EQUAL(rows.size(), wanted.size()) || !CHECK(in_every_block(rows, [&](block each) {
          const auto first = wanted.lower_bound(each.first_row());
          return std::cmp_equal(rows.count(each), std::distance(first, wanted.lower_bound(each.end_row()))) &&
                 rows.first_in(each) == *first;
        })))
      return;
  }
  CHECK_EQUAL(rows.root().level, 3);
}

TEST(summaries catch up on the leaves that were touched) {
  std::vector<int> values(100, 5);
  int summarised = 0;
  block_summaries<extent<int>> summaries;
  const auto refresh = [&] {
    summaries.refresh(values.size(), [&](leaf_id leaf) {
      ++summarised;
      return extent<int>::only(values[leaf]);
    });
    return std::exchange(summarised, 0);
  };
  const block root{3, 0};
  CHECK_EQUAL(refresh(), 100);
  for (const int value : {9, 1, 5}) {
    values[70] = value;
    summaries.touch(70 * leaf_rows);
    summaries.touch(70 * leaf_rows + 1);
    CHECK_EQUAL(refresh(), 1);
    CHECK_EQUAL(summaries[root], {std::min(5, value), std::max(5, value)});
    CHECK_EQUAL(summaries[{2, 0}], {5, 5});
  }
  values.push_back(7);
  CHECK_EQUAL(refresh(), 1);
  CHECK_EQUAL(summaries[root], {5, 7});
}

TEST(every scanner reads and bounds what its rule says) {
  std::set<std::string> seen;
  for (std::uint32_t seed = 1; seed <= seeds(12); ++seed) {
    dice roll{seed};
    const auto profiles = random_profile(roll);
    const auto& profile = profiles->all.front();
    const auto table = a_pool(roll, 700);
    for (int i = 0; i < 40; ++i) {
      const auto attempt =
        prepare(profile, std::make_shared<model::pod>(random_pod(roll, "new", 700)), table);
      const auto check = [&](const std::string& rule, const scanner_ptr& scan, auto agrees) {
        const story told{fmt::format("seed {}, pod {}, {}", seed, i, rule)};
        if (scan && CHECK(keeps_its_word(*scan, table.present(), agrees)))
          seen.insert(rule);
      };
      const auto set = roll.one_of({instruction_set::portable, best_instruction_set()});
      for (const auto& active : attempt.filters) {
        const auto& rule = profile.filter[active.position];
        const subject who{*attempt.pod, attempt.filter_notes[rule.id], table};
        check("filter " + profile.name_of(rule.id), rule->filter_scanner(who, set),
              [&](row_id row, points cell) {
                return rule->filter(who, table.rows()[row]).passed() == (cell == filter_cell::passed);
              });
      }
      for (const auto& active : attempt.scores) {
        const auto& rule = profile.score[active.position];
        state survey;
        const subject who{*attempt.pod, attempt.score_notes[rule.id], table, survey};
        if (rule->surveys()) {
          survey = rule->survey_blocks(who, table.present());
          if (survey.empty())
            continue;
        }
        check("score " + profile.name_of(rule.id), rule->score_scanner(who, set),
              [&](row_id row, points score) { return rule->score(who, table.rows()[row]) == score; });
      }
    }
  }
  seen.erase(
    "score MostRequestedPriority"); // Only some seeds have it, and its scanner is NodeResourcesFit's.
  CHECK_EQUAL(seen,
              {"filter InterPodAffinity", "filter NodeAffinity", "filter NodeResourcesFit",
               "filter PodTopologySpread", "score ImageLocality", "score InterPodAffinity",
               "score NodeResourcesBalancedAllocation", "score NodeResourcesFit", "score PodTopologySpread"});
}

TEST(the search reads one leaf however many nodes tie) {
  node_table table;
  const model::node_ptr breed = a_node{};
  for (int i = 0; i < 10'000; ++i)
    table.apply(node_change{nullptr, twin_of(*breed, fmt::format("n{:04}", (i + 3000) % 10'000))});
  scheduling::column scores;
  scores.clear(table.present().leaves());
  const auto best = [&] {
    scores.summarise(table.present());
    const scheduling::score_term term{{&scores, &scores}, 2, {0, 100}};
    const auto [ranked, leaves_read] =
      scheduling::find_best({&term, 1}, table.present(), row_order::of(table), 1, best_instruction_set());
    return fmt::format("{} with {}, from {} leaf", table.rows()[ranked.at(0).row].node->name,
                       ranked.at(0).total, leaves_read);
  };
  CHECK_EQUAL(best(), "n0000 with 0, from 1 leaf");
  table.apply(placement_change{"n0000", nullptr, a_pod{}, 1});
  CHECK_EQUAL(best(), "n0001 with 0, from 1 leaf");
  for (row_id row = 50; row < 10'000; row += 100)
    scores.set(row, 7);
  CHECK_EQUAL(best().substr(0, 13), "n0050 with 14");
}

TEST(a reach index leaves out no item whose selector admits the node) {
  std::size_t left_out = 0;
  for (std::uint32_t seed = 1; seed <= seeds(20); ++seed) {
    dice roll{seed};
    std::vector<model::node_selector> items;
    plugins::reach_index index;
    for (std::uint32_t i = 0; i < 60; ++i)
      index.add(i, items.emplace_back(random_pod(roll, "pod", 8).spec.affinity.required));
    index.sort();
    for (int i = 0; i < 8; ++i) {
      const auto node = random_node(roll, fmt::format("n{}", i));
      const auto near = index.near(*node);
      CHECK(std::adjacent_find(near.begin(), near.end(), std::greater_equal{}) == near.end());
      for (std::uint32_t at = 0; at < items.size(); ++at)
        CHECK(std::binary_search(near.begin(), near.end(), at) ||
              !model::node_affinity{items[at]}.allows(*node));
      left_out += items.size() - near.size();
    }
  }
  CHECK(left_out > 0);
}

} // namespace usher::test::blocks_suite
