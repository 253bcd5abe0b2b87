#include "usher/plugins/devices/search_memory.hpp"

#include <algorithm>
#include <bit>

namespace usher::plugins {

search_result::search_result(const device_solution& found, inventory& amounts) : verdict_(found.verdict) {
  for (const auto& each : found.requests) {
    auto& devices = requests_.emplace_back(met{each.choice}).devices;
    for (const auto& [demand, item] : each.devices)
      devices.emplace_back(demand - each.request->choices.data(), item - amounts.offers().data());
  }
}

device_solution search_result::solution_for(const device_order& order, inventory& amounts) const {
  device_solution found{verdict_};
  for (std::size_t claim = 0; claim < order.claims.size() && verdict_.passed(); ++claim) {
    for (const auto& request : order.claims[claim]->as<model::resource_claim>().requests) {
      const auto& known = requests_.at(found.requests.size());
      auto& devices = found.requests.emplace_back(met_request{claim, &request, known.choice}).devices;
      for (const auto& [choice, offer] : known.devices)
        devices.push_back({&request.choices[choice], &amounts.offers()[offer]});
    }
  }
  return found;
}

void search_progress::begin_attempt(std::uint64_t attempt, std::size_t nodes) {
  if (std::exchange(attempt_, attempt) == attempt)
    return;
  const auto open = std::exchange(first_unfinished_, std::nullopt);
  due_up_to_ = open.value_or(UINT64_MAX);
  round_ = std::max(round_, open.value_or(0));
  if (size() > 4 * nodes + 1024) {
    efforts_.clear();
    results_.clear();
  }
}

const search_progress::effort* search_progress::effort_on(const std::string& place) const {
  const auto found = efforts_.find(place);
  return found == efforts_.end() ? nullptr : &found->second;
}

const search_result* search_progress::result_for(std::uint64_t state) const {
  const auto found = results_.find(state);
  return found == results_.end() ? nullptr : &found->second;
}

const search_progress::effort& search_progress::note_search(const std::string& place, std::uint64_t state,
                                                            model::duration charged) {
  auto& own = efforts_[place];
  own.state = state;
  own.attempt = attempt_;
  if (charged > model::duration::zero()) {
    own.spent = std::max(own.spent, charged);
    const std::uint64_t milliseconds = own.spent / std::chrono::milliseconds{1};
    own.round = std::max<std::uint64_t>(std::max(own.round, round_) + 1, std::bit_width(milliseconds) / 2);
  }
  return own;
}

void search_progress::note_result(std::uint64_t state, search_result result) {
  results_.insert_or_assign(state, std::move(result));
}

void search_progress::note_unfinished(const effort& place) {
  first_unfinished_ = std::min(place.round, first_unfinished_.value_or(place.round));
}

std::size_t search_memory::size() const {
  std::size_t sum = 0;
  for (const auto& each : entries_)
    sum += each.progress.size();
  return sum;
}

search_progress* search_memory::find(const std::string& demand, model::instant now) {
  entries_.remove_if([&](const entry& each) { return now - each.used_at > longest_unused; });
  const auto found = std::ranges::find(entries_, demand, &entry::demand);
  if (found == entries_.end())
    return nullptr;
  found->used_at = now;
  return &found->progress;
}

search_progress& search_memory::add(std::string demand, model::instant now) {
  if (entries_.size() == most_demands) {
    const auto finished =
      std::ranges::find_if(entries_, [](const entry& each) { return each.progress.is_finished(); });
    entries_.erase(finished != entries_.end() ? finished : std::prev(finished));
  }
  return entries_.emplace_back(entry{std::move(demand), now}).progress;
}

} // namespace usher::plugins
