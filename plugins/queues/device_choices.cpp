#include "usher/plugins/queues/device_choices.hpp"

#include "usher/plugins/queues/ceilings.hpp"

namespace usher::plugins {
namespace {

struct open_request {
  const std::string* claim = nullptr;
  const model::device_request* request = nullptr;
  std::vector<amounts> choices;
  std::size_t first_allowed = 0;
};

std::vector<open_request> open_requests_of(const job_member& member, queue_ledger& ledger,
                                           const node_table& cluster) {
  std::vector<open_request> all;
  for (const auto* each : member.claims->all) {
    const auto* claim = content_of<model::resource_claim>(cluster.objects()[each->key]);
    if (claim == nullptr || claim->allocation)
      continue;
    for (const auto& request : claim->requests) {
      if (request.choices.size() == 1)
        continue;
      auto& own = all.emplace_back(open_request{&each->key.name, &request});
      for (const auto& demand : request.choices)
        own.choices.push_back(ledger.room().devices_for(demand, *claim, ledger.numbers()));
    }
  }
  return all;
}

amounts sum_of(amounts base, const amounts& more) {
  base.add(more);
  return base;
}

} // namespace

/// Each request first gets one choice. Further ones are allowed as long as the worst case stays under the
/// ceilings.
device_choices choose_under_ceilings(const job_member& member, amounts request, const amounts& own_nomination,
                                     queue_ledger& ledger, const node_table& cluster) {
  auto open = open_requests_of(member, ledger, cluster);
  for (const auto& each : open)
    request = request.beyond(each.choices.front());
  const auto fits_beside = [&](const amounts& base, const amounts& more) {
    return std::ranges::none_of(excesses_of(*member.owner, sum_of(base, more), own_nomination, ledger),
                                [&](const excess& over) { return more[over.resource] > 0; });
  };

  device_choices result{request};
  for (auto& each : open) {
    const auto found = std::ranges::find_if(
      each.choices, [&](const amounts& choice) { return fits_beside(result.request, choice); });
    each.first_allowed = found == each.choices.end() ? 0 : found - each.choices.begin();
    result.request.add(each.choices[each.first_allowed]);
  }
  auto worst = result.request;
  for (const auto& each : open) {
    auto allowed = each.choices[each.first_allowed];
    for (std::size_t i = 0; i < each.choices.size(); ++i) {
      if (const auto more = each.choices[i].beyond(allowed);
          i >= each.first_allowed && fits_beside(worst, more)) {
        worst.add(more);
        allowed.add(more);
      } else {
        result.refused.push_back({*each.claim, each.request->choices[i].name});
        result.awaited.push_back(
          sum_of(result.request.beyond(each.choices[each.first_allowed]), each.choices[i]));
      }
    }
  }
  return result;
}

} // namespace usher::plugins
