#include "usher/plugins/node_resources/shortfalls.hpp"

#include "usher/model/pinned_pods.hpp"
#include "usher/model/words.hpp"
#include "usher/plugins/rivals.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;

void lower_to(model::resource_list& amounts, std::string_view resource, std::int64_t most) {
  model::resource_list lowered;
  amounts.for_each([&](std::string_view name, std::int64_t amount) {
    lowered.add(name, name == resource ? std::min(amount, most) : amount);
  });
  amounts = std::move(lowered);
}

/// The text says by how much, as a part of the total may be overhead, or spread over containers.
edit smaller_request(const std::string& resource, std::int64_t wanted, std::int64_t free) {
  const bool is_bytes =
    model::amount_text(resource, mebibyte) == "1Mi" && free > mebibyte && wanted < model::boundless / 2;
  const auto cut = is_bytes ? (wanted - free + mebibyte - 1) / mebibyte * mebibyte : wanted - free;
  const auto most = wanted - cut;
  const auto text = is_bytes && cut % (1024 * mebibyte) != 0
                      ? fmt::format("{}Mi {}", cut / mebibyte, resource)
                      : model::with_unit(resource, cut);
  return edit::to_pod(fmt::format("request {} less, for {} in all", text, model::amount_text(resource, most)),
                      1 + 2 * static_cast<double>(wanted - most) / static_cast<double>(wanted),
                      [resource, most](model::pod& pod) {
                        lower_to(pod.spec.uses.request, resource, most);
                        lower_to(pod.spec.scored_request, resource, most);
                      });
}

/// As few pods as will do, and of those a small last one. Empty if there are not enough.
pod_places pods_to_free(std::vector<model::pod_ptr> pods, const std::string& node, std::string_view resource,
                        std::int64_t needed) {
  const auto share_of = [&](const model::pod_ptr& pod) { return pod->spec.uses.request[resource]; };
  std::erase_if(pods, [&](const auto& pod) { return share_of(pod) == 0 || belongs_to(*pod, node); });
  std::ranges::sort(pods, {}, [&](const auto& pod) {
    return std::tuple{share_of(pod), pod->spec.priority, std::string_view{pod->name},
                      std::string_view{pod->namespace_name}};
  });
  pod_places chosen;
  while (needed > 0 && !pods.empty()) {
    const auto next = std::min(std::ranges::lower_bound(pods, needed, {}, share_of), pods.end() - 1);
    needed -= share_of(*next);
    chosen.emplace_back(*next, node);
    pods.erase(next);
  }
  return needed > 0 ? pod_places{} : chosen;
}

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
  if (free > 0)
    result.ways.push_back(smaller_request(resource, wanted, free));
  if (wanted <= offered)
    if (auto pods = pods_to_free(rivals, row.node->name, resource, used - (offered - wanted)); !pods.empty())
      result.ways.push_back(edit::moving(std::move(pods)));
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
