#include "usher/actors/admin/pages.hpp"

#include "usher/actors/shadow/summary.hpp"
#include "usher/explain/pod/explanation_output.hpp"
#include "usher/explain/text/markup.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace usher::actors {

namespace json = boost::json;

namespace {

using messages::snapshot;

constexpr auto html_type = "text/html; charset=utf-8";

http_response as_json(const json::value& body) {
  return {200, json::serialize(body) + '\n', "application/json"};
}

std::string parameter(const http_request& request, std::string_view name) {
  const auto values = request.parameter(name);
  return values.empty() ? "" : values.back();
}

http_response decisions_in(const snapshot& seen) {
  json::array all;
  for (const auto& [report, age] : seen.decisions) {
    json::array victims;
    for (const auto& each : report.victims)
      victims.emplace_back(each->full_name());
    all.push_back(
      {{"pod", report.pod->full_name()},
       {"result", std::array{"bound", "unschedulable", "error"}.at(static_cast<std::size_t>(report.outcome))},
       {"node", report.node.empty() ? json::value{} : json::value(report.node)},
       {"message", report.message},
       {"victims", std::move(victims)},
       {"millisecondsAgo", age / std::chrono::milliseconds{1}}});
  }
  return as_json(json::object{{"decisions", std::move(all)}});
}

http_response tally_in(const snapshot& seen) {
  if (!seen.shadow)
    return http_response::refusal(404, "NotFound", "this scheduler does not run with --shadow");
  const auto& tally = *seen.shadow;
  json::array latest;
  for (const auto& [pod, node, plugin, reason] : tally.latest)
    latest.push_back({{"pod", pod}, {"node", node}, {"plugin", plugin}, {"reason", reason}});
  const auto lines = summary_of(tally);
  return as_json({{"feasible", tally.feasible},
                  {"races", tally.races},
                  {"disagreements", tally.disagreements},
                  {"undecided", tally.undecided},
                  {"ranked", tally.ranked},
                  {"best", tally.best},
                  {"disagreementsByPlugin", json::object(tally.by_plugin.begin(), tally.by_plugin.end())},
                  {"latestDisagreements", std::move(latest)},
                  {"summary", json::array(lines.begin(), lines.end())}});
}

/// One for which room is held counts as bound.
model::pod_ptr find_pod(const snapshot& seen, std::string_view space, std::string_view name) {
  const auto is_it = [&](const model::pod_ptr& pod) {
    return pod->name == name && pod->namespace_name == space;
  };
  for (const auto& row : seen.nodes) {
    if (const auto found = std::ranges::find_if(row.pods, is_it, &plugins::placed_pod::pod);
        found != row.pods.end()) {
      auto pod = std::make_shared<model::pod>(*found->pod);
      pod->node_name = row.name;
      return pod;
    }
  }
  const auto found = std::ranges::find_if(seen.pending, is_it);
  return found == seen.pending.end() ? nullptr : *found;
}

void fill(explain::sandbox& box, const snapshot& seen) {
  for (const auto& [name, node, last_chosen, pods, nominees] : seen.nodes) {
    if (node)
      box.apply(plugins::node_change{nullptr, node, last_chosen});
    for (const auto& [pod, reservations] : pods)
      box.apply(plugins::placement_change{.node = name, .after = pod, .reservations = reservations});
    for (const auto& pod : nominees)
      box.apply(plugins::placement_change{.node = name, .after = pod, .is_nomination = true});
  }
  for (const auto& each : seen.objects)
    box.put(each);
}

http_response as_html(const explain::explanation& what) {
  using explain::markup;
  const auto text = to_text(what);
  markup lines;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1))
    lines += markup::of("{}\n", rest.substr(0, rest.find('\n')));
  return {
    200,
    explain::page(what.asked.pod->full_name(), "As the scheduler sees it now.",
                  markup::of(R"(<section><pre>{}</pre></section><p><a href="status">Status</a></p>)", lines)),
    html_type};
}

http_response explain(const http_request& request, const snapshot& seen,
                      std::optional<explain::sandbox>& box) {
  auto name = parameter(request, "pod");
  auto space = parameter(request, "namespace");
  if (const auto slash = name.find('/'); slash != name.npos) {
    space = name.substr(0, slash);
    name.erase(0, slash + 1);
  }
  auto form = parameter(request, "output");
  if (const auto accepted = request.header("accept"); form.empty())
    form = !accepted.empty() && accepted.front().starts_with("text/html") ? "html" : "json";
  if (name.empty() || (form != "json" && form != "text" && form != "wide" && form != "html"))
    return http_response::refusal(400, "BadRequest",
                                  "use /explain?pod=NAMESPACE/NAME[&node=NODE][&output=json|text|wide|html]");
  space = space.empty() ? "default" : space;
  const auto pod = find_pod(seen, space, name);
  if (!pod)
    return http_response::refusal(404, "NotFound",
                                  "there is no pod " + model::quoted(space + '/' + name) +
                                    " that is pending or takes room");
  if (seen.profiles->of(*pod) == nullptr)
    return http_response::refusal(404, "NotFound",
                                  "the pod is for the scheduler " + model::quoted(pod->spec.scheduler_name));
  if (!box)
    fill(box.emplace(), seen);
  box->set_time(std::chrono::system_clock::now());
  const auto answer =
    explain::explain({pod, parameter(request, "node"), false, seen.pending, true}, seen.profiles, *box);
  return form == "json"   ? as_json(to_json(answer))
         : form == "html" ? as_html(answer)
                          : http_response{200, to_text(answer, form == "wide")};
}

http_response make_page(const http_request& request, const snapshot& seen,
                        std::optional<explain::sandbox>& box) {
  if (request.path == "/decisions")
    return decisions_in(seen);
  if (request.path == "/shadow")
    return tally_in(seen);
  if (request.path == "/status")
    return {200, status_page(seen), html_type};
  if (!seen.profiles)
    return http_response::refusal(503, "ServiceUnavailable", "the scheduler has not listed the cluster");
  return explain(request, seen, box);
}

} // namespace

bool is_page(std::string_view path) {
  return path == "/explain" || path == "/status" || path == "/decisions" || path == "/shadow";
}

bool needs_cluster(const http_request& request) {
  return request.path == "/explain" || request.path == "/status";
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
      made.responses.emplace_back(id, http_response::refusal(500, "InternalError", error.what()));
    }
  }
  return made;
}

} // namespace usher::actors
