#pragma once

#include "usher/actors/https/http_message.hpp"
#include "usher/messages/scheduler.hpp"

namespace usher::actors {

/// What is known of a scheduler when a probe is answered.
struct health_evidence {
  messages::health last_report;
  std::optional<model::instant> silent_since; ///< When it was asked, if it has yet to answer.
  model::instant now;
};

/// /livez, /healthz and /readyz, and each of their checks below them.
class health_checks {
public:
  static bool serves(std::string_view path);
  http_response answer(const http_request& request, const health_evidence& evidence);

  /// For /metrics/slis.
  const model::readings& results() const { return results_; }

private:
  model::readings results_;
};

} // namespace usher::actors
