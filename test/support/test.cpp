#include "usher/test/support/test.hpp"

#include <caf/test/unit_test_impl.hpp> // It has main.

#include <filesystem>

namespace usher::test {
namespace {

using caf::test::engine;

strings& stories() {
  static strings told;
  return told;
}

class function_test final : public caf::test::test {
public:
  function_test(const char* title, void (*body)()) : test(title, false), body_(body) {}

  void run_test_impl() override {
    try {
      body_();
    } catch (const std::exception& error) {
      detail::record({name().c_str(), 0, "no exception"}, false, error.what());
    }
    if (good() + bad() == 0)
      detail::record({name().c_str(), 0, "the test checks something"}, false);
  }

private:
  void (*body_)();
};

} // namespace

story::story(std::string_view text) {
  stories().emplace_back(text);
}

story::~story() {
  stories().pop_back();
}

bool detail::add_test(std::string_view file, const char* name, void (*body)()) noexcept {
  engine::add(std::filesystem::path{file}.stem().c_str(), std::make_unique<function_test>(name, body));
  return true;
}

bool detail::record(const source& check, bool held, const std::string& finding) {
  if (held) {
    engine::current_test()->pass();
    return true;
  }
  engine::current_test()->fail(false);
  auto out = caf::test::logger::instance().error();
  out << check.file << ':' << check.line << ": failed: " << check.expression << '\n';
  for (const auto& text : stories())
    out << "     for " << text << '\n';
  if (!finding.empty())
    out << "     " << finding << '\n';
  return false;
}

bool detail::check_contains(const source& check, std::string_view text, std::string_view part) {
  return record(check, text.find(part) != text.npos, show(text) + " lacks " + show(part));
}

} // namespace usher::test
