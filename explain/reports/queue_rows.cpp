#include "usher/explain/reports/queue_rows.hpp"

#include "usher/model/groups/queue.hpp"
#include "usher/model/words.hpp"

#include <fmt/format.h>

namespace usher::explain {
namespace {

using plugins::tenant_report;

/// Such as `research/vision`. They are in the order of the tree.
std::map<std::vector<std::string_view>, const tenant_report*> by_path(std::span<const tenant_report> queues) {
  std::unordered_map<std::string_view, std::string_view> parents;
  for (const auto& each : queues)
    parents[each.name] = each.parent;
  std::map<std::vector<std::string_view>, const tenant_report*> all;
  for (const auto& each : queues) {
    std::vector<std::string_view> path;
    for (std::string_view name = each.name; !name.empty() && name != model::root_queue; name = parents[name])
      path.insert(path.begin(), name);
    if (!path.empty())
      all[std::move(path)] = &each;
  }
  return all;
}

} // namespace

std::vector<std::array<std::string, 7>> queue_rows(std::span<const tenant_report> queues) {
  std::vector<std::array<std::string, 7>> rows;
  for (const auto& [path, queue] : by_path(queues)) {
    const auto first = rows.size();
    for (const auto& line : queue->resources) {
      const auto amount = [&](auto value) {
        return model::amount_text(line.resource, static_cast<std::int64_t>(value));
      };
      rows.push_back({"", "", line.resource, amount(line.allocated), amount(line.share + 1e-6),
                      amount(line.demand), line.capability ? amount(*line.capability) : "-"});
    }
    if (rows.size() == first && (queue->name != model::default_queue || queue->waiting_jobs > 0))
      rows.push_back({"", "", "-", "-", "-", "-", "-"});
    if (rows.size() == first)
      continue;
    rows[first][0] =
      fmt::format("{}", fmt::join(path, "/")) + (queue->problem.empty() ? "" : " (" + queue->problem + ')');
    rows[first][1] = std::to_string(queue->waiting_jobs);
  }
  return rows;
}

markup queue_table(std::span<const tenant_report> queues) {
  html_table table{{"Queue", ">Waiting jobs", "Resource", ">Uses", ">Share", ">Demand", ">Capability"}};
  for (const auto& row : queue_rows(queues))
    std::apply([&](const auto&... cells) { table.add(cells...); }, row);
  return table.finish("No job is in a queue.");
}

} // namespace usher::explain
