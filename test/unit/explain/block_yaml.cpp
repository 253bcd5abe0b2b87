#include "usher/explain/manifests/block_yaml.hpp"

#include "usher/model/formats/yaml.hpp"
#include "usher/test/support/dice.hpp"
#include "usher/test/support/test.hpp"

#include <boost/json/serialize.hpp>

namespace usher::test::block_yaml_suite {
namespace {

/// Everything that kubectl writes.
constexpr auto sample = R"(apiVersion: v1
metadata:
  annotations:
    applied: |
      {"kind": "Pod"}

        # Not a comment
    folded: a long text that goes on
      - on the next line
    quoted: 'it''s: long and
      goes on'
    escaped: "a\tb \"c\"\
      \ d
      e\n"
    script: |-
      exit
  creationTimestamp: null
  managedFields:
  - fieldsV1:
      f:spec:
        .: {}
        k:{"name":"main"}: {}
    "on": yes # A comment
spec:
  containers:
  - args:
    - --level=2
    - "010"
    - 010
    - -1.5e3
    image: host:5000/app@sha256:00
    ports: []
  -
    name:
  - - nested
    - ~
)";

/// Returns whether it was taken.
bool check_agreement(const std::string& text) {
  static model::block_yaml_parser quick;
  const auto* value = quick.parse(text);
  if (value == nullptr)
    return false;
  const story told{text};
  std::string full;
  const auto refusal = refusal_of([&] {
    for (const auto& each : model::parse_yaml(text))
      full += serialize(each);
  });
  CHECK_EQUAL(serialize(*value), refusal == "accepted" ? full : refusal);
  return true;
}

} // namespace

TEST(it takes what kubectl writes) {
  CHECK(check_agreement(sample));
  CHECK(check_agreement("---\n# A comment\n- a\n"));
  CHECK(check_agreement("\u65E5: caf\u00E9 \U0001F600\n"));
}

TEST(it declines what it does not know) {
  for (const auto* text : {"a: &x 1\n", "a: [1]\n", "a: >\n  b\n", "a: 1\na: 2\n", "a: b: c\n", "a: 'b\n",
                           "a:\tb\n", "? a\n", "a: 1\n---\nb: 2\n", "<<: {}\n", "a: !!str 1\n", "a: 1", "a\n",
                           "a: \xE9\n", "a: \x7F\n", "a: b\u0085c\n", "a: b\u2028c\n", "\uFEFFa: b\n"})
    CHECK_EQUAL(std::pair(std::string{text}, check_agreement(text)), {text, false});
}

TEST(a large document costs the next one nothing) {
  const std::string note(200 << 10, 'x');
  model::block_yaml_parser quick;
  for (int i = 0; i < 500; ++i) { // Memory that doubled each time would run out within 50.
    const auto* value = quick.parse("note: " + note + '\n');
    CHECK(value != nullptr && value->at("note").as_string() == note);
  }
}

TEST(whatever it takes of a damaged text means the same to the full parser) {
  std::size_t taken = 0;
  const auto tries = 100 * seeds(40);
  for (std::uint32_t seed = 1; seed <= tries; ++seed) {
    dice roll{seed};
    std::string text = sample;
    for (int edits = 1 + roll.below(3); edits > 0; --edits) {
      const auto anywhere = static_cast<std::size_t>(roll.below(text.size()));
      const auto at = roll.one_in(2) ? anywhere : text.find_first_of(" :\n", anywhere) % text.size();
      text.replace(at, roll.below(3),
                   roll.one_of({"",  " ",  "  ", "\n",   "\n\n", "\n  ", "- ",  ": ",  ":",  " #", "#",
                                "'", "\"", "\\", "|",    "|-",   "-",    "---", "...", "{}", "[",  "]",
                                ",", "?",  "~",  "null", "&",    "*",    "!",   "%",   "0",  "."}));
    }
    taken += check_agreement(text) ? 1 : 0;
  }
  CHECK(taken > tries / 5);
}

} // namespace usher::test::block_yaml_suite
