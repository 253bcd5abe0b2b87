#include "usher/actors/remote/worker_registry.hpp"

#include "usher/model/base/metrics.hpp"

#include <algorithm>
#include <utility>

namespace usher::actors {
namespace {

using enum messages::worker_status;

constexpr auto status_names = std::to_array<const char*>(
  {"connecting", "serving", "unreachable", "refused", "duplicate", "stuck", "gone"});

/// A worker that goes sooner than this after joining has failed again. Each join moves nodes, so the pause
/// before the next try grows.
constexpr auto steady_after = 30s;

} // namespace

worker_registry::worker_registry(const std::vector<std::string>& names, model::logger log, model::instant now)
  : log_(std::move(log)), started_at_(now) {
  for (const auto& name : names)
    names_[name].due_at = now;
}

void worker_registry::receive(messages::addresses_found found, model::instant now) {
  auto& known = names_.at(found.name);
  known.due_at = now + between_lookups;
  if (found.problem.empty()) { // A name server that fails says nothing about the workers.
    known.addresses = std::move(found.addresses);
    if (known.addresses.empty())
      found.problem = "it has no address";
    else if (wanted().size() == most_addresses)
      found.problem = fmt::format("no more than {} addresses are used", most_addresses);
  }
  if (std::exchange(known.problem, found.problem) != found.problem && !found.problem.empty())
    log_.warning("looking for workers at {}: {}", found.name, found.problem);
}

void worker_registry::receive(const messages::worker_report& report, model::instant now) {
  const auto& [address, status, reason] = report;
  auto& known = workers_.at(address);
  if (std::exchange(known.status, status) == status && known.reason == reason)
    return;
  known.reason = reason;
  if (status == serving) {
    known.joined_at = now;
    log_.info(0, "the worker at {} has joined", address);
  } else if (reason.empty()) {
    log_.info(0, "the worker at {} has left", address);
  } else if (status == duplicate) {
    log_.info(1, "passing over {}: {}", address, reason);
  } else {
    log_.warning("{} the worker at {}: {}", status == gone ? "lost" : "cannot use", address, reason);
  }
}

void worker_registry::connection_ended(const std::string& address, model::instant now) {
  auto& known = workers_.at(address);
  if (known.status == serving)
    known.status = gone;
  if (now - std::exchange(known.joined_at, std::nullopt).value_or(now) >= steady_after)
    known.pause = first_pause;
  known.due_at = now + std::exchange(known.pause, std::min(2 * known.pause, longest_pause));
  if (known.status == stuck)
    known.due_at = now + pause_for_stuck;
  known.is_retiring = false;
}

std::set<std::string> worker_registry::wanted() const {
  std::set<std::string> all;
  for (const auto& [name, known] : names_)
    for (const auto& address : known.addresses)
      if (all.size() < most_addresses)
        all.insert(address);
  return all;
}

worker_registry::outbox worker_registry::advance(model::instant now) {
  const auto take_if_due = [now](std::optional<model::instant>& due_at) {
    return due_at && *due_at <= now && std::exchange(due_at, std::nullopt);
  };
  outbox out;
  for (auto& [name, known] : names_)
    if (take_if_due(known.due_at))
      out.look_up.push_back(name);

  const auto addresses = wanted();
  std::erase_if(workers_,
                [&](const auto& each) { return each.second.due_at && !addresses.contains(each.first); });
  for (const auto& address : addresses)
    workers_.try_emplace(address, worker{.due_at = now});
  for (auto& [address, known] : workers_) {
    if (take_if_due(known.due_at))
      out.connect.push_back(address);
    else if (!addresses.contains(address) && !std::exchange(known.is_retiring, true))
      out.retire.push_back(address);
  }
  return out;
}

std::optional<model::instant> worker_registry::next_deadline() const {
  auto soonest = model::instant::max();
  for (const auto& [name, known] : names_)
    soonest = std::min(soonest, known.due_at.value_or(soonest));
  for (const auto& [address, known] : workers_)
    soonest = std::min(soonest, known.due_at.value_or(soonest));
  return soonest == model::instant::max() ? std::nullopt : std::optional{soonest};
}

std::optional<messages::workers_found> worker_registry::await_workers(model::instant now) const {
  const bool is_late = now >= started_at_ + longest_await;
  bool is_complete = true;
  for (const auto& [name, known] : names_) {
    std::array<bool, status_names.size()> has{};
    auto why = known.problem;
    for (const auto& address : known.addresses) {
      if (const auto found = workers_.find(address); found != workers_.end()) {
        has[static_cast<std::size_t>(found->second.status)] = true;
        if (why.empty() || found->second.status == refused)
          why = found->second.reason;
      }
    }
    const auto some_are = [&](messages::worker_status status) {
      return has[static_cast<std::size_t>(status)];
    };
    const bool has_worker = some_are(serving) || some_are(duplicate);
    if (!has_worker && (is_late || (some_are(refused) && !some_are(connecting))))
      return {{fmt::format("there is no worker to use at {}: {}", name, why)}};
    is_complete &= has_worker && !some_are(connecting);
  }
  return is_complete || is_late ? std::optional{messages::workers_found{}} : std::nullopt;
}

model::readings worker_registry::measure() const {
  model::readings result;
  for (const auto* name : status_names)
    result.of(model::metrics::workers, {name});
  for (const auto& [address, known] : workers_)
    result.add(model::metrics::workers, {status_names[static_cast<std::size_t>(known.status)]}, 1);
  return result;
}

} // namespace usher::actors
