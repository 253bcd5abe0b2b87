#include "usher/actors/admin/pages.hpp"

#include "usher/actors/admin/decisions_page.hpp"
#include "usher/actors/admin/explain_page.hpp"
#include "usher/actors/shadow/summary.hpp"

#include <boost/json/value.hpp>

namespace usher::actors {

namespace json = boost::json;

namespace {

using messages::snapshot;

http_response tally_in(const snapshot& seen) {
  if (!seen.shadow)
    return http_response::refusal(404, "NotFound", "this scheduler does not run with --shadow");
  const auto& tally = *seen.shadow;
  json::array latest;
  for (const auto& [pod, node, plugin, reason] : tally.latest)
    latest.push_back({{"pod", pod}, {"node", node}, {"plugin", plugin}, {"reason", reason}});
  const auto lines = summary_of(tally);
  return http_response::of_json(
    {{"feasible", tally.feasible},
     {"races", tally.races},
     {"disagreements", tally.disagreements},
     {"undecided", tally.undecided},
     {"ranked", tally.ranked},
     {"best", tally.best},
     {"disagreementsByPlugin", json::object(tally.by_plugin.begin(), tally.by_plugin.end())},
     {"latestDisagreements", std::move(latest)},
     {"summary", json::array(lines.begin(), lines.end())}});
}

http_response make_page(const http_request& request, const snapshot& seen,
                        std::optional<explain::sandbox>& box) {
  if (request.path == "/decisions")
    return decisions_page(seen, pod_asked_about(request));
  if (request.path == "/shadow")
    return tally_in(seen);
  if (request.path == "/status")
    return http_response::of_html(status_page(seen));
  if (!seen.profiles)
    return http_response::refusal(503, "ServiceUnavailable", "the scheduler has not listed the cluster");
  return explain_page(request, pod_asked_about(request), seen, box);
}

} // namespace

bool is_page(std::string_view path) {
  return path == "/explain" || path == "/status" || path == "/decisions" || path == "/shadow" ||
         explain_api::pod_in(path);
}

bool needs_cluster(const http_request& request) {
  return request.path != "/decisions" && request.path != "/shadow";
}

std::optional<explain_api::pod_name> pod_asked_about(const http_request& request) {
  if (auto pod = explain_api::pod_in(request.path))
    return pod;
  explain_api::pod_name pod{request.last_parameter("namespace"), request.last_parameter("pod")};
  if (const auto slash = pod.name.find('/'); slash != pod.name.npos)
    pod = {pod.name.substr(0, slash), pod.name.substr(slash + 1)};
  if (pod.namespace_name.empty())
    pod.namespace_name = "default";
  return pod.name.empty() ? std::nullopt : std::optional{std::move(pod)};
}

pages_made make_pages(const page_order& order) {
  pages_made made;
  std::optional<explain::sandbox> box;
  for (const auto& [id, request] : order.requests) {
    try {
      made.responses.emplace_back(id, make_page(request, *order.snapshot, box));
    } catch (const model::input_error& error) {
      made.responses.emplace_back(id, http_response::refusal(404, "NotFound", error.what()));
    } catch (const std::exception& error) { // No page is worth the scheduler's life.
      box.reset();
      // A plugin's words may be about any pod.
      const auto* why =
        sees_one_namespace(request) ? "the explanation has failed; /explain says why" : error.what();
      made.responses.emplace_back(id, http_response::refusal(500, "InternalError", why));
    }
  }
  return made;
}

} // namespace usher::actors
