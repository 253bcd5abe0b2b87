#include "usher/plugins/queues/device_choices.hpp"

#include "usher/plugins/queues/ceilings.hpp"

namespace usher::plugins {
namespace {

/// A request with choices, in a claim that is not allocated.
struct open_request {
  struct choice {
    const std::string* name = nullptr;
    amounts devices;
  };
  const std::string* claim = nullptr;
  std::vector<choice> choices; ///< Without those that the pod skips.
  amounts widest;              ///< Of all choices.
  std::size_t first_allowed = 0;

  const amounts& first() const { return choices[first_allowed].devices; }
};

std::vector<open_request> open_requests_of(const model::pod& pod, const job_member& member,
                                           queue_ledger& ledger, const node_table& cluster) {
  std::vector<open_request> all;
  for (const auto* each : member.claims->all) {
    const auto* claim = content_of<model::resource_claim>(cluster.objects()[each->key]);
    if (claim == nullptr || claim->allocation)
      continue;
    for (const auto& request : claim->requests) {
      if (request.choices.size() == 1)
        continue;
      auto& own = all.emplace_back(open_request{&each->key.name});
      for (std::size_t i = 0; i < request.choices.size(); ++i) {
        auto devices = ledger.room().devices_for(request.choices[i], *claim, ledger.numbers());
        own.widest.raise_to(devices);
        if (i >= first_choice_for(pod, request))
          own.choices.push_back({&request.choices[i].name, std::move(devices)});
      }
    }
  }
  return all;
}

amounts sum_of(amounts base, const amounts& more) {
  base.add(more);
  return base;
}

/// Judges one choice of devices beside the rest of the pod's request.
struct choice_tests {
  const job& taker;
  const amounts& own_nomination;
  queue_ledger& ledger;

  bool is_under_ceilings(const amounts& rest, const amounts& devices) const {
    return std::ranges::none_of(excesses_of(taker, sum_of(rest, devices), own_nomination, ledger),
                                [&](const excess& over) { return devices[over.resource] > 0; });
  }

  bool is_in_share(const amounts& rest, const amounts& devices) const {
    auto wanted = devices;
    for (std::size_t resource = 0; resource < devices.size(); ++resource)
      wanted.at(resource) += devices[resource] > 0 ? rest[resource] : 0;
    return is_within_share(*taker.queue, taker, wanted, own_nomination, ledger);
  }
};

} // namespace

/// Each request first gets one choice. Further ones are allowed as long as the worst case stays under the
/// ceilings.
device_choices choose_devices(const model::pod& pod, const job_member& member, amounts request,
                              const amounts& own_nomination, queue_ledger& ledger,
                              const node_table& cluster) {
  const choice_tests tests{*member.owner, own_nomination, ledger};
  auto open = open_requests_of(pod, member, ledger, cluster);
  for (const auto& each : open)
    request = request.beyond(each.widest);
  for (auto& each : open) {
    const auto found = std::ranges::find_if(
      each.choices, [&](const auto& choice) { return tests.is_under_ceilings(request, choice.devices); });
    each.first_allowed = found == each.choices.end() ? 0 : found - each.choices.begin();
    request.add(each.first());
  }

  device_choices result{request};
  auto worst = request;
  for (const auto& each : open) {
    const auto rest = result.request.beyond(each.first());
    auto allowed = each.first();
    std::optional<amounts> in_share;
    std::vector<const open_request::choice*> refused;
    std::vector<const open_request::choice*> borrowing;
    for (std::size_t i = 0; i < each.choices.size(); ++i) {
      const auto& choice = each.choices[i];
      const auto more = choice.devices.beyond(allowed);
      if (i < each.first_allowed || !tests.is_under_ceilings(worst, more)) {
        refused.push_back(&choice);
        continue;
      }
      worst.add(more);
      allowed.add(more);
      if (tests.is_in_share(rest, choice.devices))
        (in_share ? *in_share : in_share.emplace()).raise_to(choice.devices);
      else
        borrowing.push_back(&choice);
    }
    for (const auto* choice : refused)
      result.awaited.push_back(sum_of(rest, choice->devices));
    if (in_share && !pod.nominated_node.empty())
      refused.insert(refused.end(), borrowing.begin(), borrowing.end());
    for (const auto* choice : refused)
      result.refused.push_back({*each.claim, *choice->name});
    result.request = sum_of(rest, in_share.value_or(each.first()));
  }
  return result;
}

} // namespace usher::plugins
