#include "usher/actors/coordinator/gangs/tenant_reviews.hpp"

#include "usher/model/base/metrics.hpp"

namespace usher::actors {

double in_base_units(std::string_view resource, double amount) {
  return resource == "cpu" ? amount / 1000 : amount;
}

const plugins::queue_policy* tenant_reviews::policy_in_use() const {
  return plugins::queue_policy_in_use(*peers_.cache.profiles(), peers_.cache.nodes());
}

void tenant_reviews::advance(bool is_ready) {
  const auto* policy = policy_in_use();
  if (policy == nullptr || (!policy_.has_timers && is_ready)) {
    has_news_ = owes_statuses_ = false;
    return;
  }
  const auto& nodes = peers_.cache.nodes();
  const auto now = peers_.meter.now();
  has_news_ = has_news_ || policy->has_news(nodes);
  if (has_news_ && (!policy_.has_timers || now >= next_review_)) {
    auto [due, groups] = policy->take_news(nodes);
    for (auto& pod : due)
      peers_.queue.activate(std::move(pod));
    for (const auto& each : groups)
      groups_.note_admission(each);
    next_review_ = now + 20 * (peers_.meter.now() - now);
    has_news_ = false;
    owes_statuses_ = policy_.has_timers;
  }
  if (owes_statuses_ && now >= next_statuses_) {
    if (groups_.serves_volcano(*peers_.cache.profiles()))
      peers_.reporter.write(policy->take_status_writes(nodes));
    next_statuses_ = now + std::chrono::seconds{1};
    owes_statuses_ = false;
  }
}

std::optional<model::instant> tenant_reviews::next_deadline() const {
  if (!has_news_ && !owes_statuses_)
    return std::nullopt;
  return std::min(has_news_ ? next_review_ : next_statuses_, owes_statuses_ ? next_statuses_ : next_review_);
}

void tenant_reviews::add_to(model::readings& result) const {
  namespace metrics = model::metrics;
  const auto* policy = policy_in_use();
  if (policy == nullptr)
    return;
  for (const auto& tenant : policy->report(peers_.cache.nodes())) {
    result.add(metrics::queue_waiting_jobs, {tenant.name}, tenant.waiting_jobs);
    for (const auto& [resource, allocated, demand, share, capability] : tenant.resources) {
      result.add(metrics::queue_share, {tenant.name, resource}, in_base_units(resource, share));
      result.add(metrics::queue_allocated, {tenant.name, resource},
                 in_base_units(resource, static_cast<double>(allocated)));
      result.add(metrics::queue_demand, {tenant.name, resource},
                 in_base_units(resource, static_cast<double>(demand)));
    }
  }
}

} // namespace usher::actors
