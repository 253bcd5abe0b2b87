#include "usher/plugins/cel/selector.hpp"
#include "usher/test/fuzz/targets.hpp"

namespace usher::fuzz {

/// An expression, and then perhaps a string, a version and a quantity for the device, each after a null.
void selectors(std::string_view input) {
  const auto next = [&](const char* fallback) {
    const auto part = take_until(input, {"\0", 1});
    return part.empty() ? fallback : std::string{part};
  };
  const cel::selector compiled{next(""), {.consumable_capacity = true}};
  const cel::device_facts device{.driver = "d",
                                 .attributes = {{"s", next("a100")},
                                                {"v", cel::version_text{next("1.2.3-rc.1")}},
                                                {"i", std::int64_t{48}},
                                                {"e/b", true}},
                                 .capacity = {{"q", next("1.5Gi")}}};
  const auto answer = compiled.evaluate(device);
  require(answer.error.empty() || !answer.matches, "an error is no match");
  require(compiled.compile_error().empty() || answer.error == compiled.compile_error(),
          "what does not compile does not run");
  const auto again = compiled.evaluate(device);
  require(again.matches == answer.matches && again.error == answer.error, "evaluation leaves no trace");
}

} // namespace usher::fuzz
