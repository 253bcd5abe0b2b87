#include "usher/explain/pod/load_output.hpp"

#include "usher/explain/text/text_table.hpp"
#include "usher/model/words.hpp"

#include <boost/json/value.hpp>
#include <fmt/format.h>

namespace usher::explain {
namespace {

using plugins::cpu_and_memory;
using basis = plugins::pod_estimate::basis;

std::string amounts_text(cpu_and_memory use) {
  return fmt::format("{}, {}", model::with_unit("cpu", use.cpu), model::amount_text("memory", use.memory));
}

std::string shares_text(cpu_and_memory use, cpu_and_memory allocatable) {
  const auto percent = [](std::int64_t part, std::int64_t all) {
    return all > 0 ? 100 * static_cast<double>(part) / static_cast<double>(all) : 0;
  };
  return fmt::format("{:.0f}%, {:.0f}%", percent(use.cpu, allocatable.cpu),
                     percent(use.memory, allocatable.memory));
}

std::string age_text(const plugins::load_report& report) {
  if (!report.sample)
    return "";
  return model::format_duration(std::chrono::seconds{report.age}) + (report.is_expired ? ", expired" : "");
}

std::string basis_text(const plugins::pod_estimate& estimate) {
  const auto pods = model::counted(estimate.samples, "pod");
  switch (estimate.by) {
  case basis::owner:
    return "from " + pods + " of its owner";
  case basis::other_revisions:
    return "from " + pods + " of its Deployment's other revisions";
  case basis::itself:
    return "from its own sample";
  case basis::requests:
    break;
  }
  return "from its requests, as no pod like it has a sample";
}

boost::json::object amounts_json(cpu_and_memory use) {
  return {{"cpuMillicores", use.cpu}, {"memoryBytes", use.memory}};
}

} // namespace

std::optional<load_explanation> explain_load(const plugins::profile& profile, const model::pod& pod,
                                             const plugins::node_table& cluster) {
  const auto* loads = cluster.index_if_built<plugins::node_loads>();
  if (loads == nullptr || std::ranges::none_of(profile.reserve, [&](const auto& each) {
        return profile.name_of(each.id) == plugins::measured_load_name;
      }))
    return std::nullopt;
  load_explanation result{loads->estimate(pod)};
  for (const auto& row : cluster.rows())
    if (row.node)
      result.nodes[row.node->name] = {loads->report_on(row),
                                      {row.node->allocatable.cpu, row.node->allocatable.memory}};
  return result;
}

std::string load_text(const load_explanation& load, std::span<const std::string> nodes) {
  const auto& use = load.estimate.use;
  auto text =
    paragraph("",
              fmt::format("The pod's use is estimated at {} and {}, {}.", model::with_unit("cpu", use.cpu),
                          model::with_unit("memory", use.memory), basis_text(load.estimate)),
              SIZE_MAX);
  const bool have_pods_left = std::ranges::any_of(
    nodes, [&](const auto& name) { return load.nodes.at(name).report.parts.departed_pods > 0; });
  text_table table{"llllll"};
  const auto add = [&](std::vector<std::string> cells) {
    if (!have_pods_left)
      cells.erase(cells.begin() + 4);
    table.add(std::move(cells));
  };
  add({"NODE", "SAMPLE", "AGE", "ESTIMATED", "GONE SINCE", "LOAD"});
  const auto pods_text = [](std::size_t pods, cpu_and_memory sum) {
    return pods == 0 ? "-" : fmt::format("{}: {}", model::counted(pods, "pod"), amounts_text(sum));
  };
  for (const auto& name : nodes) {
    const auto& [report, allocatable] = load.nodes.at(name);
    const auto& parts = report.parts;
    add({name, report.sample ? amounts_text(report.sample->use) : "none", age_text(report),
         pods_text(parts.estimated_pods, parts.estimated), pods_text(parts.departed_pods, parts.departed),
         shares_text(parts.load, allocatable)});
  }
  return text + table.text("  ");
}

boost::json::object to_json(const plugins::pod_estimate& estimate) {
  auto result = amounts_json(estimate.use);
  result["from"] = estimate.by == basis::requests ? "requests"
                   : estimate.by == basis::itself ? "sample"
                                                  : "owner";
  result["samples"] = estimate.samples;
  return result;
}

boost::json::object to_json(const plugins::load_report& report) {
  auto result = amounts_json(report.parts.load);
  result["sample"] = nullptr;
  if (report.sample) {
    auto sample = amounts_json(report.sample->use);
    sample["timestamp"] = model::format_time(std::chrono::system_clock::from_time_t(report.sample->time));
    sample["ageSeconds"] = report.age;
    sample["expired"] = report.is_expired;
    result["sample"] = std::move(sample);
  }
  const auto of_pods = [](std::size_t pods, cpu_and_memory use) {
    auto part = amounts_json(use);
    part["pods"] = pods;
    return part;
  };
  result["estimated"] = of_pods(report.parts.estimated_pods, report.parts.estimated);
  result["gone"] = of_pods(report.parts.departed_pods, report.parts.departed);
  return result;
}

} // namespace usher::explain
