#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace usher::plugins {

enum class code : std::uint8_t {
  success,
  skip,          ///< The plugin has nothing to say about this pod.
  unschedulable, ///< Evicting pods might help.
  unresolvable,  ///< Evicting pods would not help.
  error,         ///< The attempt is abandoned, and repeated after a back-off.
};

/// A plugin's answer: kube-scheduler's Status. The default is success.
struct verdict {
  plugins::code code = code::success;
  std::vector<std::string> reasons;
  bool is_fleeting = false; ///< Asking again may give another answer, so this one is not remembered.

  static verdict skip() { return {code::skip, {}}; }
  static verdict unschedulable(std::string reason) { return {code::unschedulable, {std::move(reason)}}; }
  static verdict unresolvable(std::string reason) { return {code::unresolvable, {std::move(reason)}}; }
  static verdict error(std::string reason) { return {code::error, {std::move(reason)}}; }

  /// An error of a Bind task, which may have bound the pod all the same.
  static verdict uncertain(std::string reason) { return {code::error, {std::move(reason)}, true}; }

  bool passed() const { return code <= code::skip; }
  bool skipped() const { return code == code::skip; }
  bool is_error() const { return code == code::error; }

  std::string message() const {
    std::string text;
    for (const auto& reason : reasons)
      text += (text.empty() ? "" : ", ") + reason;
    return text;
  }

  bool operator==(const verdict&) const = default;
};

} // namespace usher::plugins
