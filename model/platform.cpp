#include "usher/model/platform.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <array>

namespace usher::model {
namespace {

bool is_platform_key(std::string_view key) {
  constexpr auto names = std::to_array<std::string_view>(
    {"arch", "architecture", "os", "operating-system", "operatingsystem", "windows-build"});
  const auto name = key.substr(key.find('/') + 1);
  return !platform_name(name).empty() ||
         std::ranges::any_of(names, [&](std::string_view each) { return boost::iequals(name, each); });
}

} // namespace

platform platform::of(const node& candidate) {
  const auto read = [&](std::string_view key, std::string_view older_key) {
    const auto* value = find_label(candidate.labels, key);
    value = value != nullptr ? value : find_label(candidate.labels, older_key);
    return value != nullptr ? *value : "";
  };
  return {read("kubernetes.io/arch", "beta.kubernetes.io/arch"),
          read("kubernetes.io/os", "beta.kubernetes.io/os")};
}

bool platform::may_be(const platform& other) const {
  const auto agree = [](const std::string& a, const std::string& b) {
    return a.empty() || b.empty() || a == b;
  };
  return agree(architecture, other.architecture) && agree(system, other.system);
}

std::string_view platform_name(std::string_view word) {
  constexpr auto spellings =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"amd64", "amd64"},
                                                                  {"x86_64", "amd64"},
                                                                  {"x86-64", "amd64"},
                                                                  {"x64", "amd64"},
                                                                  {"arm64", "arm64"},
                                                                  {"aarch64", "arm64"},
                                                                  {"arm", "arm"},
                                                                  {"ppc64le", "ppc64le"},
                                                                  {"s390x", "s390x"},
                                                                  {"riscv64", "riscv64"},
                                                                  {"loong64", "loong64"},
                                                                  {"linux", "linux"},
                                                                  {"windows", "windows"}});
  const auto* found =
    std::ranges::find_if(spellings, [&](const auto& each) { return boost::iequals(word, each.first); });
  return found != spellings.end() ? found->second : "";
}

bool is_about_platform(const taint& mark) {
  return is_platform_key(mark.key) || !platform_name(mark.value).empty();
}

bool is_about_platform(const requirement& wanted) {
  return is_platform_key(wanted.key) ||
         std::ranges::any_of(wanted.values, [](const auto& each) { return !platform_name(each).empty(); });
}

} // namespace usher::model
