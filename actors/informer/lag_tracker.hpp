#pragma once

#include "usher/model/base/time.hpp"
#include "usher/model/pod.hpp"

#include <string>
#include <utility>

namespace usher::actors {

/// Ends the wait of a leader whose watch of pods has yet to reach a certain version.
///
/// A version from a consistent read counts the changes to every kind, so the watch passes it only with the
/// next change to a pod. That is no matter until a pod waits to be scheduled. That pod is then *touched*: it
/// gets a write that means nothing. If the watch stands still all the same, the pods are listed again.
class lag_tracker {
public:
  static constexpr model::duration patience = std::chrono::seconds{2};
  /// A touch fails if the pod has changed, and each change leads to another touch.
  static constexpr unsigned most_touches = 8;

  enum class verdict : std::uint8_t { rest, check_again, list };

  /// `is_version_of_a_pod` if the watch is sure to reach it untouched.
  void begin(bool is_version_of_a_pod) {
    is_sure_ = is_version_of_a_pod;
    touches_ = 0;
  }

  /// Returns whether to touch the pod. Null says that none waits. One that has a node waits only to be
  /// rebalanced, and is not touched.
  bool note_waiting(const model::pod_ptr& pod) {
    has_waiting_pod_ = pod != nullptr;
    return has_waiting_pod_ && pod->node_name.empty() && !is_sure_ && touches_++ < most_touches;
  }

  /// Whether to call `check` after `patience`. Ask only while the watch lags.
  bool starts_checks(const std::string& version) {
    if (is_checking_ || !(has_waiting_pod_ || is_sure_))
      return false;
    checked_version_ = version;
    return is_checking_ = true;
  }

  verdict check(bool lags, const std::string& version) {
    is_checking_ = lags && (has_waiting_pod_ || is_sure_);
    if (!is_checking_)
      return verdict::rest;
    return std::exchange(checked_version_, version) == version ? verdict::list : verdict::check_again;
  }

private:
  bool is_sure_ = false;
  bool has_waiting_pod_ = false;
  unsigned touches_ = 0;
  bool is_checking_ = false; ///< It stays so after the verdict to list, which is given once.
  std::string checked_version_;
};

} // namespace usher::actors
