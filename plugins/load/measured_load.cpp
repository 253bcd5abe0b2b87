#include "usher/plugins/load/measured_load.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/framework/obstacle.hpp"

#include <fmt/core.h>

#include <cmath>

namespace usher::plugins {
namespace {

load_limit percentages_in(const model::field& source, load_limit fallback) {
  source.allow_only({"cpu", "memory"});
  const auto read = [](const model::field& one, std::int32_t absent) {
    return one ? one.integer_in(1, 100) : absent;
  };
  return {read(source["cpu"], fallback.cpu), read(source["memory"], fallback.memory)};
}

std::chrono::seconds time_span_in(const model::field& source) {
  const auto span = source.time_span();
  if (span < std::chrono::seconds{1} || span > std::chrono::hours{24})
    source.fail(model::quoted(source.text()) + " is out of range; use 1s to 24h");
  return std::chrono::ceil<std::chrono::seconds>(span);
}

} // namespace

measured_load::measured_load(const model::field& args, const features& enabled)
  : limit_(percentages_in(args["maxUtilization"], {})), max_age_(time_span_in(args["maxSampleAge"])),
    is_recorded_(enabled.is_recorded) {
  args.allow_only({"strategy", "targetUtilization", "maxUtilization", "pollInterval", "maxSampleAge"});
  if (time_span_in(args["pollInterval"]) >= max_age_)
    args["maxSampleAge"].fail(
      "is no longer than pollInterval, so samples would expire between polls; lengthen it");
  formula_.packs = args["strategy"].one_of({"Spread", "Pack"}) == 1;
  if (!formula_.packs && args["targetUtilization"])
    args["targetUtilization"].fail(
      "has no effect with the strategy Spread; remove it, or set strategy to Pack");
  const auto target = percentages_in(args["targetUtilization"], {.cpu = 60, .memory = 80});
  formula_.per_target = {100.0 / target.cpu, 100.0 / target.memory};
}

load_limit measured_load::fills_up_to() const {
  const auto of = [&](std::int32_t limit, double per_target) {
    return limit > 0 || !formula_.packs ? limit : static_cast<std::int32_t>(std::lround(100 / per_target));
  };
  return {of(limit_.cpu, formula_.per_target.cpu), of(limit_.memory, formula_.per_target.memory)};
}

void measured_load::prepare_table(const node_table& cluster) const {
  cluster.index<node_loads>().configure(max_age_, limit_, is_recorded_);
}

std::vector<extension_point> measured_load::points_implied_by(extension_point point) const {
  if (point == extension_point::score && !limit_.empty())
    return {extension_point::filter};
  if (point == extension_point::score || point == extension_point::filter)
    return {extension_point::reserve};
  return {};
}

// -- Filter ------------------------------------------------------------------------------------------------

pre_filter_result measured_load::pre_filter(const model::pod& pod, const node_table& /*cluster*/) const {
  if (limit_.empty())
    return {verdict::skip()};
  const auto named = pod.spec.affinity.named_nodes();
  return {named && named->size() == 1 ? verdict::skip() : verdict{}};
}

verdict measured_load::filter(const subject& who, const node_info& node) const {
  const auto& row = who.nodes.rows()[node.row]; // With its would-be victims.
  if (!row.local_objects || !row.local_objects->load.is_limited)
    return {};
  // A pod that is being bound is judged again when its node changes, and must not count against itself.
  const bool is_there = std::ranges::count(who.what_if.removed, who.pod.uid, &model::pod::uid) > 0;
  const auto resource =
    limit_.reached_by(load_of(row, is_there ? std::string_view{who.pod.uid} : ""), *row.node);
  return resource.empty() ? verdict{}
                          : verdict::unresolvable(fmt::format("node(s) had too high a {} load", resource));
}

std::optional<signature> measured_load::filter_signature(const model::pod& /*pod*/,
                                                         const state& /*note*/) const {
  return signature::with_pods();
}

obstacles measured_load::describe_rejection(const subject& who, const node_info& node,
                                            const verdict& /*answer*/) const {
  const auto report = who.nodes.index<node_loads>().report_on(node);
  const auto resource = limit_.reached_by(report.parts.load, *node.node);
  if (resource.empty())
    return {};
  const auto amount = resource == "cpu" ? &cpu_and_memory::cpu : &cpu_and_memory::memory;
  const auto share =
    static_cast<double>(report.parts.load.*amount) * share_of_a_unit(node.node->allocatable[resource]);
  auto source =
    report.sample && !report.is_expired
      ? fmt::format("{} measured {}s ago", model::with_unit(resource, report.sample->use.*amount), report.age)
      : "no fresh sample";
  if (report.parts.estimated_pods > 0)
    source +=
      fmt::format(", and {} estimated for {}", model::with_unit(resource, report.parts.estimated.*amount),
                  model::counted(report.parts.estimated_pods, "pod"));
  return {obstacle{.detail = fmt::format("its {} load is {:.0f}%, and maxUtilization is {}%: {}", resource,
                                         100 * share, resource == "cpu" ? limit_.cpu : limit_.memory, source),
                   .gap = share}};
}

bool measured_load::may_help(const rejection& /*earlier*/, const change& what) const {
  const auto* node = std::get_if<node_change>(&what);
  return node == nullptr || !node->before || node->after->allocatable.cpu > node->before->allocatable.cpu ||
         node->after->allocatable.memory > node->before->allocatable.memory;
}

// -- Score and Reserve -------------------------------------------------------------------------------------

pre_score_result measured_load::pre_score(const model::pod& pod, const node_table& cluster) const {
  return {.note = state::of(cluster.index<node_loads>().estimate(pod).use)};
}

points measured_load::score(const subject& who, const node_info& node) const {
  const auto load = load_of(node);
  const auto& own = who.note.as<cpu_and_memory>();
  const auto share = [](std::int64_t used, std::int64_t more, std::int64_t allocatable) {
    const auto unit = share_of_a_unit(allocatable);
    return static_cast<double>(used) * unit + static_cast<double>(more) * unit;
  };
  const auto& allocatable = node.node->allocatable;
  return formula_.at(formula_.level(
    {share(load.cpu, own.cpu, allocatable.cpu), share(load.memory, own.memory, allocatable.memory)}));
}

std::optional<signature> measured_load::score_signature(const model::pod& /*pod*/, const state& note) const {
  return signature::with_pods(note.as<cpu_and_memory>());
}

scanner_ptr measured_load::score_scanner(const subject& who, instruction_set set) const {
  return scan_loads(who.nodes, formula_, who.note.as<cpu_and_memory>(), set);
}

points measured_load::normalize(points raw, score_range range) const {
  return raw == range.highest ? max_points : std::min(raw / load_formula::steps_a_point, max_points - 1);
}

reserve_result measured_load::reserve(const placement& where, const node_table& cluster) const {
  const auto& loads = cluster.index<node_loads>();
  return {.reserved =
            state::of(reserved_load{loads.estimate(*where.pod).use, loads.time_of_arrival(cluster)})};
}

} // namespace usher::plugins
