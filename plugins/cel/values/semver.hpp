#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace usher::cel {

/// A version by semver.org 2.0.0. Build metadata is checked and then dropped, as nothing can see it.
class semver {
public:
  /// Throws an evaluation_error if the text is no version.
  static semver parse(std::string_view text);
  /// Also takes a leading `v`, leading zeros, and a missing minor or patch number.
  static semver parse_normalized(std::string_view text);

  /// Major, minor and patch.
  const std::array<std::uint64_t, 3>& numbers() const { return numbers_; }
  const std::string& prerelease() const { return prerelease_; }

  std::strong_ordering operator<=>(const semver& other) const;

private:
  std::array<std::uint64_t, 3> numbers_{};
  std::string prerelease_;
};

} // namespace usher::cel
