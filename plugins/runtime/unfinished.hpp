#pragma once

#include "usher/plugins/runtime/failure.hpp"

/// An attempt has only so much time for searches, as no other pod is decided meanwhile. If that ends before
/// every node has been judged, and none has passed, the pod needs no change to the cluster: it needs another
/// attempt.
namespace usher::plugins {

/// The reason for each node whose search a later attempt has to finish.
inline constexpr std::string_view not_searched_yet = "node(s) had yet to be searched for devices";

inline bool is_unfinished(const verdict& answer) {
  return answer.is_fleeting && answer.reasons.size() == 1 && answer.reasons.front() == not_searched_yet;
}

/// The reason may be among those of the filters, or among those of preemption.
inline bool is_unfinished(const failure& why) {
  return !why.is_error && why.message.find(not_searched_yet) != std::string::npos;
}

} // namespace usher::plugins
