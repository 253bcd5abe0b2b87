#include "usher/actors/admin/health_checks.hpp"

#include "usher/model/base/metrics.hpp"
#include "usher/model/formats/field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace usher::actors {
namespace {

using namespace std::chrono_literals;

/// Returns what is wrong, or nothing.
using rule = std::string (*)(const health_evidence&);

std::string ping(const health_evidence& /*any*/) {
  return "";
}

/// An API server that is down or slow does not fail this, as a restart would not help.
std::string cycle_turns(const health_evidence& seen) {
  const auto since = seen.silent_since ? seen.silent_since : seen.last_report.waiting_since;
  return since && seen.now - *since > messages::health::stuck_after ? "the scheduling cycle is stuck" : "";
}

/// A scheduler that answers has either renewed its Lease or is ending, so only silence tells.
std::string lease_is_renewed(const health_evidence& seen) {
  const auto& ends = seen.last_report.lease_ends;
  return ends && seen.silent_since && seen.now - std::max(*ends, *seen.silent_since) > 20s
           ? "the Lease has not been renewed"
           : "";
}

std::string is_synced(const health_evidence& seen) {
  const auto& report = seen.last_report;
  return report.is_synced ? ""
         : report.unlisted.empty()
           ? "the cluster has not been listed"
           : fmt::format("the cluster has not listed {}", fmt::join(report.unlisted, ", "));
}

std::string watches_are_current(const health_evidence& seen) {
  return seen.last_report.stale.none() ? "" : "a watch may be out of date; the log names it";
}

std::string is_staying(const health_evidence& seen) {
  return seen.last_report.is_stopping ? "the process is stopping" : "";
}

struct check {
  std::string_view endpoint;
  std::string_view name;
  rule problem;

  bool is_under(std::string_view path) const {
    return path.substr(1) == endpoint || path == fmt::format("/{}/{}", endpoint, name);
  }
};

constexpr auto checks = std::to_array<check>({
  {"livez", "ping", ping},
  {"livez", "scheduling-cycle", cycle_turns},
  {"healthz", "ping", ping},
  {"healthz", "leaderElection", lease_is_renewed},
  {"healthz", "scheduling-cycle", cycle_turns},
  {"readyz", "leaderElection", lease_is_renewed},
  {"readyz", "shutdown", is_staying},
  {"readyz", "sched-handler-sync", is_synced},
  {"readyz", "scheduling-cycle", cycle_turns},
  {"readyz", "watches", watches_are_current},
});

} // namespace

bool health_checks::serves(std::string_view path) {
  return std::ranges::any_of(checks, [&](const check& each) { return each.is_under(path); });
}

http_response health_checks::answer(const http_request& request, const health_evidence& evidence) {
  std::set<std::string> excluded;
  for (const auto& name : request.parameter("exclude"))
    excluded.insert(model::quoted(name));
  std::string lines;
  std::string endpoint;
  bool has_passed = true;
  for (const auto& each : checks) {
    if (!each.is_under(request.path))
      continue;
    endpoint = each.endpoint;
    const std::string name{each.name};
    if (excluded.erase(model::quoted(name)) > 0) {
      lines += fmt::format("[+]{} excluded: ok\n", name);
      continue;
    }
    const auto problem = each.problem(evidence);
    has_passed &= problem.empty();
    lines +=
      problem.empty() ? fmt::format("[+]{} ok\n", name) : fmt::format("[-]{} failed: {}\n", name, problem);
    results_.of(model::metrics::check_result, {name, endpoint}).value = problem.empty() ? 1 : 0;
    results_.add(model::metrics::checks_run, {name, problem.empty() ? "success" : "error", endpoint}, 1);
  }
  if (has_passed && request.parameter("verbose").empty())
    return {200, "ok"};
  if (!excluded.empty())
    lines += fmt::format("warn: some health checks cannot be excluded: no matches for {}\n",
                         fmt::join(excluded, ","));
  return {has_passed ? 200 : 500,
          fmt::format("{}{} check {}\n", lines, endpoint, has_passed ? "passed" : "failed")};
}

} // namespace usher::actors
