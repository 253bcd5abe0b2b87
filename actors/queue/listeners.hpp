#pragma once

#include "usher/model/base/hash.hpp"
#include "usher/plugins/framework/blocks.hpp"
#include "usher/plugins/framework/change_keys.hpp"

#include <map>

namespace usher::actors {

/// The pods that wait for a change, by their interests. So a change finds those that it may help without a
/// look at the others.
template <class Pod>
class listeners {
public:
  /// No two pods have one ticket.
  void add(Pod& pod, std::uint64_t ticket, const plugins::interest_list& interests) {
    for_each_slot(interests, [&](std::uint64_t slot, std::uint32_t kind) {
      auto& waiting = pods_[slot];
      const auto before = waiting.size();
      waiting.emplace_hint(waiting.end(), ticket, &pod); // Tickets mostly come in their order.
      counts_[kind] += waiting.size() - before;
    });
  }

  void remove(std::uint64_t ticket, const plugins::interest_list& interests) {
    for_each_slot(interests, [&](std::uint64_t slot, std::uint32_t kind) {
      if (const auto found = pods_.find(slot); found != pods_.end()) {
        counts_[kind] -= found->second.erase(ticket);
        if (found->second.empty())
          pods_.erase(found);
      }
    });
  }

  /// Those with an interest in the change for which `test` is true, by ticket. `kind` is its `event_of`.
  template <class Test>
  std::vector<Pod*> select(const plugins::change& what, plugins::event_set kind, Test test) const {
    const auto position = std::countr_zero(kind);
    if (counts_[position] == 0)
      return {};
    auto keys = plugins::keys_of(what);
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    std::map<std::uint64_t, Pod*> chosen;
    for (const auto key : keys)
      if (const auto found = pods_.find(model::mix(key, position)); found != pods_.end())
        for (const auto& each : found->second)
          if (test(*each.second))
            chosen.insert(chosen.end(), each);
    std::vector<Pod*> all;
    all.reserve(chosen.size());
    for (const auto& [ticket, pod] : chosen)
      all.push_back(pod);
    return all;
  }

private:
  template <class Visitor>
  static void for_each_slot(const plugins::interest_list& interests, Visitor visit) {
    for (const auto& each : interests)
      plugins::for_each_bit(each.events & (plugins::event::any | plugins::event::load_fell),
                            [&](std::uint32_t kind) { visit(model::mix(each.key, kind), kind); });
  }

  boost::unordered_flat_map<std::uint64_t, std::map<std::uint64_t, Pod*>>
    pods_; ///< By key and kind of change.
  std::array<std::size_t, plugins::event::kinds> counts_{};
};

} // namespace usher::actors
