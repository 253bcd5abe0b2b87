#include "usher/explain/reports/simulation_report.hpp"

#include "usher/model/words.hpp"

namespace usher::explain {

std::string simulation::former_node_of(const model::pod& pod) const {
  const auto found = came_from.empty() ? came_from.end() : came_from.find(pod.full_name());
  return found == came_from.end() ? "" : found->second;
}

bool simulation_report::passes() const {
  return std::ranges::all_of(runs, [](const simulation& run) { return run.judged.problems.empty(); });
}

std::string simulation_report::headline() const {
  const auto failed =
    std::ranges::find_if(runs, [](const auto& run) { return !run.judged.problems.empty(); });
  const auto& run = failed != runs.end() ? *failed : runs.front();
  const auto is_pending = [](const problem& each) { return each.kind == "Pending"; };
  if (failed != runs.end())
    return fmt::format("FAIL: {}{}.",
                       !run.has_change && std::ranges::all_of(run.judged.problems, is_pending)
                         ? model::counted(run.pending.size(), "pod") + " pending"
                         : model::counted(run.judged.problems.size(), "problem"),
                       runs.size() > 1 ? " with " + run.configuration : "");
  return fmt::format("PASS: {}{}.", run.has_change ? "the change makes nothing worse" : "every pod is placed",
                     run.losses.empty() ? "" : ", and no loss leaves a pod pending");
}

std::string_view change_of(const workload_result& workload) {
  constexpr std::array<std::string_view, 5> words{"none", "unchanged", "scaled", "updated", "new"};
  return words.at(static_cast<std::size_t>(workload.status.what));
}

std::string to_text(const node_need& need) {
  if (need.nodes == 0)
    return need.pods_before == 0 ? "No more nodes are needed."
                                 : fmt::format("Nodes like {} do not help.", need.like);
  return fmt::format("With {} more like {}, {}.", need.nodes, need.like,
                     need.pods_left == 0
                       ? "every pod has a node"
                       : fmt::format("{} of {} still lack a node; more do not help", need.pods_left,
                                     model::counted(need.pods_before, "pod")));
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

namespace {

std::string busiest(const usage& cluster, std::string_view resource) {
  std::optional<double> most;
  for (const auto& each : cluster.nodes())
    most = std::max(most, each.load_share_of(resource));
  return most ? percent(*most) : "-";
}

} // namespace

std::vector<std::vector<std::string>> side_by_side(const simulation_report& all) {
  std::vector<std::vector<std::string>> rows;
  const auto add = [&](const std::string& label, auto figure_of) {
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
  add("problems", [](const auto& run) { return run.judged.problems.size(); });
  add("placed", [](const auto& run) { return run.placed.size(); });
  add("pending", [](const auto& run) { return run.pending.size(); });
  add("preempted", [](const auto& run) { return run.preempted.size(); });
  add("nodes with a pod", [](const auto& run) { return run.after.nodes_in_use(); });
  add("most CPU on a node", [&](const auto& run) { return fullest(run, "cpu"); });
  add("most memory on a node", [&](const auto& run) { return fullest(run, "memory"); });
  for (const auto& [label, resource] :
       {std::pair{"most CPU used on a node", "cpu"}, {"most memory used on a node", "memory"}})
    if (std::ranges::any_of(
          all.runs, [](const auto& run) { return run.after.total().load_share_of("cpu").has_value(); }))
      add(label, [resource = resource](const simulation& run) { return busiest(run.after, resource); });
  for (const auto& resource : all.runs.front().after.scarce_resources()) {
    if (!model::is_extended_resource(resource))
      continue;
    add(resource + " taken", [&](const simulation& run) { return run.after.total().requested[resource]; });
    add("nodes with all of those free", [&](const simulation& run) {
      return std::ranges::count_if(run.after.nodes(), [&](const use& each) {
        return each.cordoned == 0 && each.offered[resource] > 0 && each.requested[resource] == 0;
      });
    });
  }
  if (all.runs.front().headroom)
    add("more replicas", [](const auto& run) { return run.headroom->replicas; });
  return rows;
}

} // namespace usher::explain
