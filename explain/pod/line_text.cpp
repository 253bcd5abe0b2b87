#include "usher/explain/pod/line_text.hpp"

#include "usher/model/words.hpp"
#include "usher/scheduling/gangs/gang_failure.hpp"

#include <fmt/core.h>

namespace usher::explain {

std::string line_text(const gang_explanation& story) {
  if (story.is_hopeless)
    return "No room is reserved for it, as it would not fit even if all jobs ended.";
  std::string text;
  if (story.waiting > 1)
    text = fmt::format("It is the {} of {} gangs that wait for room.", scheduling::ordinal(story.place),
                       story.waiting);
  if (!story.reserved_nodes.empty())
    text += fmt::format("{}Room that comes free on {} is reserved for it.", text.empty() ? "" : " ",
                        model::listed(story.reserved_nodes, 4));
  return text;
}

std::string queue_text(const plugins::tenant_standing& standing) {
  const auto& tenant = standing.tenant;
  const auto is_device = [](const auto& line) {
    return line.resource.starts_with(model::queue_device_prefix);
  };
  const auto is_asked_for = [&](const auto& line) {
    return std::ranges::count(standing.asked_for, line.resource) > 0;
  };
  const auto is_scarce = [&](const auto& line) {
    return is_asked_for(line) && (line.capability || line.share < static_cast<double>(line.demand) ||
                                  is_device(line) || model::is_extended_resource(line.resource));
  };
  const bool has_scarce = std::ranges::any_of(tenant.resources, is_scarce);
  std::vector<std::string> parts;
  for (const auto& line : tenant.resources) {
    const auto amount = [&](auto value) {
      return model::amount_text(line.resource, static_cast<std::int64_t>(value));
    };
    if (has_scarce ? is_scarce(line) : is_asked_for(line))
      parts.push_back(fmt::format("{} (share {}{})", model::with_unit(line.resource, line.allocated),
                                  amount(line.share + 1e-6),
                                  line.capability ? ", capability " + amount(*line.capability) : ""));
  }
  auto text = fmt::format("Its queue is {}{}{}.", tenant.name, parts.empty() ? "" : ", which uses ",
                          model::listed(parts, 4));
  if (standing.place > 0 && tenant.waiting_jobs > 1)
    text += fmt::format(" Its job is the {} of {} that wait there.", scheduling::ordinal(standing.place),
                        tenant.waiting_jobs);
  if (standing.lacks_share)
    text += " The job is beyond that share, so it takes no room back from other queues.";
  return text;
}

} // namespace usher::explain
