// Values that are shared have to behave as if each owner had its own.

#include "usher/test/support/builders.hpp"
#include "usher/test/support/dice.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

#include <thread>
#include <utility>

namespace usher::test::interning_suite {
namespace {

using model::label;
using model::label_set;
using plain_labels = std::vector<label>;

plain_labels plain(const label_set& labels) {
  return {labels.begin(), labels.end()};
}

label random_label(dice& roll) {
  return {fmt::format("example.com/key-{}", roll.below(12)), roll.one_of({"", "a", "b"})};
}

/// The same for a set and for the vector that stands for it.
template <class Labels>
void change_in_place(dice roll, Labels& labels) {
  const auto pair = random_label(roll);
  const auto position = roll.below(labels.size() + 1);
  const auto action = roll.below(7);
  if (action == 0)
    labels.push_back(pair);
  else if (action == 1)
    labels.insert(std::as_const(labels).begin() + position, pair);
  else if (action == 2 && position < std::ssize(labels))
    labels.erase(labels.begin() + position);
  else if (action == 3 && position < std::ssize(labels))
    labels[position].value = pair.value;
  else if (action == 4)
    std::ranges::stable_sort(labels, {}, &label::key);
  else if (action == 5)
    for (auto& [key, value] : labels)
      value = key == pair.key ? pair.value : value;
  else if (action == 6)
    labels.erase(std::ranges::remove(labels, pair.value, &label::value).begin(), labels.end());
}

} // namespace

TEST(sets of labels behave like vectors however they are copied and changed) {
  for (std::uint32_t seed = 1; seed <= seeds(50); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    dice roll{seed};
    std::vector<label_set> sets(4);
    std::vector<plain_labels> wanted(4);
    for (std::uint32_t step = 0; step < 100; ++step) {
      const auto a = roll.below(4), b = roll.below(4);
      if (roll.one_in(3)) {
        sets[a] = roll.one_in(2) ? sets[b] : model::wire::decode<label_set>(model::wire::encode(sets[b]));
        wanted[a] = plain_labels{wanted[b]};
      } else {
        change_in_place(dice{seed * 100 + step}, sets[a]);
        change_in_place(dice{seed * 100 + step}, wanted[a]);
      }
      for (std::size_t i = 0; i < sets.size(); ++i) {
        CHECK_EQUAL(plain(sets[i]), wanted[i]);
        CHECK_EQUAL(sets[i] == sets[a], wanted[i] == wanted[a]);
        CHECK_EQUAL(sets[i].hash(), label_set{wanted[i]}.hash());
      }
      for (std::size_t i = 0; i < wanted[a].size(); ++i)
        CHECK_EQUAL(sets[a].hash_at(i), model::label_hash({wanted[a][i].key, wanted[a][i].value}));
    }
  }
}

TEST(a reference into a set does not reach its copies) {
  label_set original{{"app", "web"}};
  const auto* before = find_label(original, "app");
  auto& value = original[0].value;
  const auto copy = original;
  value = "db";
  CHECK_EQUAL(plain(copy), {{"app", "web"}});
  CHECK_EQUAL(plain(original), {{"app", "db"}});
  CHECK_EQUAL(*before, "web");
  CHECK_EQUAL(plain({{"app", "web"}}), {{"app", "web"}});
}

TEST(a label is set or removed by its key) {
  const label_set labels{{"b", "1"}, {"d", "1"}};
  const std::vector<model::label_view> changed{{"e", "2"}, {"b", "2"}, {"a", "2"}};
  CHECK_EQUAL(labels.with_all(changed), {{"a", "2"}, {"b", "2"}, {"d", "1"}, {"e", "2"}});
  CHECK_EQUAL(labels.without("b").without("c"), {{"d", "1"}});
  CHECK_EQUAL(labels.without("b").without("d"), {});
  CHECK_EQUAL(labels.without("b").without("d").hash(), label_set{}.hash());
}

TEST(replicas that are decoded apart share their labels and lists and nodes share each label) {
  const auto replica = [](const char* name) -> model::pod_ptr {
    return a_pod{name}.labels("app: web").spec("tolerations: [{key: spot, operator: Exists}]");
  };
  const auto first = replica("a"), second = replica("b");
  CHECK(&first->labels[0] == &second->labels[0]);
  CHECK(&first->spec.tolerations[0] == &second->spec.tolerations[0]);
  CHECK(&first->spec.images[0] == &second->spec.images[0]);
  const model::node_ptr one = a_node{"n1"}.labels("host: n1, zone: a"),
                        other = a_node{"n2"}.labels("host: n2, zone: a");
  CHECK(find_label(one->labels, "zone") == find_label(other->labels, "zone"));

  auto changed = *first;
  changed.spec.tolerations.push_back({.key = "gpu"});
  CHECK_EQUAL(changed.spec.tolerations.size(), 2);
  CHECK_EQUAL(second->spec.tolerations.size(), 1);
}

TEST(values from another thread are equal to this one and outlive theirs) {
  label_set labels;
  model::interned_list<std::string> images;
  std::thread{[&] {
    labels = {{"app", "web"}, {"tier", "front"}};
    images = {"web:1"};
  }}.join();
  CHECK_EQUAL(labels, {{"app", "web"}, {"tier", "front"}});
  CHECK(labels != label_set{{"tier", "front"}, {"app", "web"}});
  CHECK_EQUAL(images, {"web:1"});
}

TEST(a value is not taken for another with its hash) {
  std::thread{[] {
    const auto list = model::add_interned(strings{"other"}, model::hash_of(strings{"web:1"}), 1);
    const auto pair = model::add_interned(label{"other", ""}, model::label_hash({"app", "web"}), 1);
    const auto number = model::add_interned(1, model::label_hash({"app", "db"}), 1);
    CHECK_EQUAL(model::interned_list<std::string>{"web:1"}.copy(), {"web:1"});
    CHECK_EQUAL(plain({{"app", "web"}, {"app", "db"}}), {{"app", "web"}, {"app", "db"}});
  }}.join();
}

TEST(values that are no longer used are dropped whatever their size) {
  for (const std::size_t size : {10, 100'000}) {
    std::thread{[size] {
      std::vector<label_set> kept;
      kept.reserve(5000);
      for (int i = 0; i < 5000; ++i)
        kept.push_back({{"name", std::to_string(i)}});
      const auto in_use = model::interned_bytes();
      std::size_t most = 0;
      for (std::size_t i = 0; i < 20'000'000 / (size + 200); ++i) {
        const label_set annotations{{"note", std::to_string(i) + std::string(size, 'x')}};
        const model::interned_list<std::string> images{annotations[0].value};
        most = std::max(most, model::interned_bytes());
      }
      CHECK(most > in_use && most < 2 * in_use + 10 * size + 1000);
      CHECK(find_label(label_set{{"name", "7"}}, "name") == find_label(kept[7], "name"));
    }}.join();
  }
}

} // namespace usher::test::interning_suite
