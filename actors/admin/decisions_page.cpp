#include "usher/actors/admin/decisions_page.hpp"

#include "usher/actors/admin/decision_output.hpp"

#include <boost/json/value.hpp>

namespace usher::actors {
namespace {

boost::json::value entry_of(const messages::past_decision& past) {
  const auto& report = past.report;
  boost::json::array victims;
  for (const auto& each : report.victims)
    victims.emplace_back(each->full_name());
  return {
    {"pod", report.pod->full_name()},
    {"result", std::array{"bound", "unschedulable", "error"}.at(static_cast<std::size_t>(report.outcome))},
    {"node", report.node.empty() ? boost::json::value{} : boost::json::value(report.node)},
    {"message", report.message},
    {"victims", std::move(victims)},
    {"millisecondsAgo", past.age / std::chrono::milliseconds{1}}};
}

boost::json::value entry_of(const messages::found_decision& found) {
  boost::json::object entry{{"pod", found.what.pod},
                            {"result", found.is_bound ? "bound" : "assumed"},
                            {"node", found.what.node},
                            {"message", ""},
                            {"victims", boost::json::array{}}};
  const auto details = decision_json(found);
  entry.insert(details.as_object().begin(), details.as_object().end());
  return entry;
}

} // namespace

http_response decisions_page(const messages::snapshot& seen,
                             const std::optional<explain_api::pod_name>& pod) {
  const auto name = pod ? pod->full_name() : "";
  const auto found = std::ranges::find_if(seen.kept, [&](const auto& each) { return each.what.pod == name; });
  const auto* kept = found != seen.kept.end() ? &*found : nullptr;
  boost::json::array all;
  std::ptrdiff_t newer = 0; // Than the kept one. They are of a pod that has taken the name since.
  for (const auto& each : seen.decisions) {
    const auto& report = each.report;
    const bool is_kept = kept != nullptr && report.pod->uid == kept->what.uid &&
                         report.outcome == messages::decision_report::result::bound;
    if (is_kept || (pod && report.pod->full_name() != name))
      continue;
    all.push_back(entry_of(each));
    newer += kept != nullptr && each.age < kept->age ? 1 : 0;
  }
  if (kept != nullptr)
    all.insert(all.begin() + newer, entry_of(*kept));
  return http_response::of_json(boost::json::object{{"decisions", std::move(all)}});
}

} // namespace usher::actors
