#include "usher/model/base/quantity.hpp"

#include "usher/model/base/time.hpp"
#include "usher/model/resource_list.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::quantity_suite {

using model::boundless;
using model::quantity;
using namespace std::chrono_literals;

TEST(every spelling of a quantity is read exactly) {
  struct row {
    std::string text;
    std::int64_t milli, units;
  };
  const std::vector<row> rows{
    {"0", 0, 0},
    {"2", 2000, 2},
    {"+2", 2000, 2},
    {"007", 7000, 7},
    {"250m", 250, 1},
    {"0.1", 100, 1},
    {".5", 500, 1},
    {"5.", 5000, 5},
    {"1500u", 2, 1},
    {"1n", 1, 1},
    {"0.0000000001", 1, 1},
    {"1k", 1'000'000, 1000},
    {"1.5M", 1'500'000'000, 1'500'000},
    {"1Ki", 1'024'000, 1024},
    {"1.5Gi", 1'610'612'736'000, 1'610'612'736},
    {"0.1Ki", 102'400, 103},
    {"1e3", 1'000'000, 1000},
    {"1E3", 1'000'000, 1000},
    {"12e-1", 1200, 2},
    {"1E", boundless, 1'000'000'000'000'000'000},
    {"9007199254740993", 9'007'199'254'740'993'000, 9'007'199'254'740'993},
    {"-1.5", -1500, -2},
    {"8Ei", boundless, boundless},
    {"1e400", boundless, boundless},
    {"1e-400", 1, 1},
    {"0e400", 0, 0},
    {std::string(500, '9'), boundless, boundless},
  };
  for (const auto& [text, milli, units] : rows) {
    const story told{text};
    CHECK_EQUAL(quantity::parse(text).value().milli(), milli);
    CHECK_EQUAL(quantity::parse(text).value().units(), units);
  }
}

TEST(a whole number has one value with and without a point) {
  for (const std::string number : {"0", "007", "4294967295", "4294967296"})
    for (const std::string suffix : {"", "m", "Ki", "Mi", "Gi"})
      CHECK_EQUAL(quantity::parse(number + suffix).value().milli(),
                  quantity::parse(fmt::format("{}.0{}", number, suffix)).value().milli());
  CHECK_EQUAL(quantity::parse("4294967295Gi").value().units(), 4'294'967'295LL << 30);
}

TEST(anything else is not a quantity) {
  for (const auto* text :
       {"", "1K", "1ki", "1GB", "1 Gi", "1,5", "1.2.3", "1e", "1e1.5", "1e3m", "0x10", "--1"}) {
    const story told{text};
    CHECK(!quantity::parse(text));
  }
}

TEST(sums saturate and never wrap) {
  auto sum = quantity::of_units(boundless);
  for (int doubling = 0; doubling < 200; ++doubling)
    sum += sum;
  CHECK_EQUAL(sum.units(), boundless);

  model::resource_list total{.cpu = boundless - 1};
  total += {.cpu = 5};
  CHECK_EQUAL(total.cpu, boundless);
}

TEST(durations are spelled as in Go) {
  const std::vector<std::pair<std::string, model::duration>> rows{
    {"0s", 0s},       {"15s", 15s},     {"1m30s", 90s},      {"2h0m0s", 2h},
    {"1.5s", 1500ms}, {"250ms", 250ms}, {"0.000001ms", 1ns}, {"1h0m0.000002s", 1h + 2us}};
  for (const auto& [text, span] : rows) {
    CHECK_EQUAL(model::parse_duration(text), span);
    CHECK_EQUAL(model::format_duration(span), text);
  }
  CHECK_EQUAL(model::parse_duration("1.5h"), 90min);
  CHECK_EQUAL(model::parse_duration("9000h1ns"), 9000h + 1ns);
  for (const auto* text : {"", "15", "s", "1d", "1 s", "9999999999h"}) {
    const story told{text};
    CHECK(!model::parse_duration(text));
  }
}

TEST(a back off doubles up to its limit) {
  CHECK_EQUAL(model::back_off(1s, 10s, 1), 1s);
  CHECK_EQUAL(model::back_off(1s, 10s, 4), 8s);
  CHECK_EQUAL(model::back_off(1s, 10s, 5), 10s);
  CHECK_EQUAL(model::back_off(1s, 10s, 4'000'000'000), 10s);
}

} // namespace usher::test::quantity_suite
