#include "usher/plugins/node_resources/shortfalls.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/rivals.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {
namespace {

obstacle shortfall_of(const subject& who, const node_info& row, const std::string& resource) {
  const auto rivals = rivals_on(who.pod, row);
  const auto wanted = who.pod.spec.uses.request[resource];
  const auto offered = row.node->allocatable[resource];
  std::int64_t used = 0;
  for (const auto& each : rivals)
    used = model::saturating_add(used, each->spec.uses.request[resource]);
  const auto free = std::max<std::int64_t>(0, offered - used);
  obstacle result{.kind = resource,
                  .gap = static_cast<double>(wanted - free) / static_cast<double>(wanted),
                  .reason = resource == "pods" ? "Too many pods" : "Insufficient " + resource};
  if (resource == "pods")
    result.detail = fmt::format("takes {}, and has {}", model::counted(offered, "pod"), used);
  else if (offered == 0)
    result.detail = fmt::format("needs {}; it has none", model::with_unit(resource, wanted));
  else
    result.detail = fmt::format("needs {}, {} free of {}{}", model::with_unit(resource, wanted),
                                model::amount_text(resource, free), model::amount_text(resource, offered),
                                rivals.size() > row.pods.size() ? ", with the pods nominated to it" : "");
  result.shortfall = {resource, model::saturating_add(used, wanted) - offered};
  return result;
}

} // namespace

obstacles describe_shortfalls(const subject& who, const node_info& node, const verdict& answer) {
  obstacles found;
  for (const auto& reason : answer.reasons)
    found.push_back(shortfall_of(who, node, reason.substr(reason.rfind(' ') + 1)));
  return found;
}

} // namespace usher::plugins
