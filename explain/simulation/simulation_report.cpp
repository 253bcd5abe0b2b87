#include "usher/explain/simulation/simulation_report.hpp"

#include "usher/model/words.hpp"

namespace usher::explain {

std::string simulation_report::former_node_of(const model::pod& pod) const {
  const auto found =
    supposed.came_from.empty() ? supposed.came_from.end() : supposed.came_from.find(pod.full_name());
  return found == supposed.came_from.end() ? "" : found->second;
}

std::vector<std::string> simulation_report::notes() const {
  std::vector<std::string> all;
  for (const auto& run : runs)
    for (const auto& each : run.notes)
      if (std::ranges::count(all, each) == 0)
        all.push_back(each);
  return all;
}

std::vector<difference> differences(const simulation& first, const simulation& second) {
  std::map<std::string, difference> by_name;
  for (const auto& each : first.placed)
    by_name[each->full_name()].first = each->node_name;
  for (const auto& each : second.placed)
    by_name[each->full_name()].second = each->node_name;
  std::vector<difference> found;
  for (const auto& [name, fates] : by_name)
    if (fates.first != fates.second)
      found.push_back({name, fates.first, fates.second});
  return found;
}

std::vector<std::vector<std::string>> side_by_side(const simulation_report& all) {
  std::vector<std::vector<std::string>> rows;
  const auto add = [&](const char* label, auto figure_of) {
    auto& row = rows.emplace_back(1, label);
    for (const auto& run : all.runs)
      row.push_back(fmt::format("{}", figure_of(run)));
  };
  const auto fullest = [](const simulation& run, std::string_view resource) {
    double share = 0;
    for (const auto& each : run.after.nodes())
      share = std::max(share, each.share_of(resource));
    return percent(share);
  };
  add("placed", [](const auto& run) { return run.placed.size(); });
  add("pending", [](const auto& run) { return run.pending.size(); });
  add("preempted", [](const auto& run) { return run.preempted.size(); });
  add("nodes with a pod", [](const auto& run) { return run.after.nodes_in_use(); });
  add("most CPU on a node", [&](const auto& run) { return fullest(run, "cpu"); });
  add("most memory on a node", [&](const auto& run) { return fullest(run, "memory"); });
  if (all.runs.front().headroom)
    add("more replicas", [](const auto& run) { return run.headroom->replicas; });
  return rows;
}

std::string to_text(const headroom& found) {
  return fmt::format("{}{} of {} {}{}.", found.message.empty() ? "At least " : "",
                     model::counted(found.replicas, "more replica"), found.subject,
                     found.replicas == 1 ? "fits" : "fit",
                     found.replicas > 0 ? ", on " + model::counted(found.by_node.size(), "node") : "");
}

} // namespace usher::explain
