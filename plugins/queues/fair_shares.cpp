#include "usher/plugins/queues/fair_shares.hpp"

#include <span>

namespace usher::plugins {
namespace {

/// One queue's part of one resource.
struct portion {
  queue_account* queue = nullptr;
  double claim = 0;
  double deserved = 0; ///< Within its claim.
  double given = 0;
};

void set_claims(queue_account& queue) {
  queue.turn.reset();
  queue.claim = queue.demand;
  if (!queue.children.empty()) {
    amounts below;
    for (auto* child : queue.children) {
      set_claims(*child);
      below.add(child->claim);
      queue.claim.add(child->demand, -1);
    }
    queue.claim.add(below);
  }
  for (const auto& [resource, amount] : queue.capability)
    queue.claim.at(resource) = std::min(queue.claim[resource], amount);
  queue.claim.raise_to(queue.guarantee);
}

/// Raises each towards its `target`, all by the same part of the way. Returns what is left.
template <class Target>
double give_up_to(std::span<portion> all, double left, Target target) {
  double wanted = 0;
  for (const auto& each : all)
    wanted += std::max(0.0, target(each) - each.given);
  const double part = wanted <= left ? 1 : left / wanted;
  for (auto& each : all)
    each.given += part * std::max(0.0, target(each) - each.given);
  return std::max(0.0, left - wanted);
}

/// Raises a level until `left` is spent. Each gets what it deserves and its weight times that level, but
/// keeps what it has, and stops at its claim. Returns what is left.
double give_by_weight(std::span<portion> all, double left) {
  std::vector<std::pair<double, double>> steps; // A level, and the weight that begins or ends there.
  steps.reserve(2 * all.size());
  for (const auto& each : all) {
    if (const double weight = each.queue->terms.weight; each.given < each.claim) {
      steps.emplace_back((each.given - each.deserved) / weight, weight);
      steps.emplace_back((each.claim - each.deserved) / weight, -weight);
    }
  }
  std::ranges::sort(steps);
  double level = 0;
  double weights = 0;
  for (const auto& [next, more] : steps) {
    if (weights * (next - level) > left) {
      level += std::exchange(left, 0) / weights;
      break;
    }
    left -= weights * (next - level);
    level = next;
    weights += more;
  }
  for (auto& each : all)
    each.given = std::max(each.given, std::min(each.claim, each.deserved + level * each.queue->terms.weight));
  return left;
}

void divide(queue_account& parent, std::size_t resource) {
  std::vector<portion> all;
  double claims = 0;
  for (auto* child : parent.children) {
    const auto claim = static_cast<double>(child->claim[resource]);
    child->share[resource] = claim;
    claims += claim;
    if (claim > 0)
      all.push_back({child, claim, std::min(claim, static_cast<double>(child->deserved[resource]))});
  }
  auto left = parent.share[resource];
  if (claims <= left)
    return;
  left = give_up_to(
    all, left, [&](const portion& each) { return static_cast<double>(each.queue->guarantee[resource]); });
  left = give_up_to(all, left, [](const portion& each) { return each.deserved; });
  const auto priority_of = [](const portion& each) { return each.queue->terms.priority; };
  std::ranges::stable_sort(all, std::greater{}, priority_of);
  for (std::span rest{all}; !rest.empty() && left > 0;) {
    const auto equals =
      std::ranges::equal_range(rest, priority_of(rest.front()), std::greater{}, priority_of);
    left = give_by_weight(rest.first(equals.size()), left);
    rest = rest.subspan(equals.size());
  }
  for (const auto& each : all)
    each.queue->share[resource] = each.given;
}

void divide_below(queue_account& parent) {
  for (auto* child : parent.children)
    child->share.resize(parent.share.size());
  for (std::size_t resource = 0; resource < parent.share.size(); ++resource)
    divide(parent, resource);
  for (auto* child : parent.children)
    if (!child->children.empty())
      divide_below(*child);
}

} // namespace

void compute_shares(queue_account& root, const amounts& total, std::size_t resources) {
  set_claims(root);
  root.share.resize(resources);
  for (std::size_t resource = 0; resource < resources; ++resource)
    root.share[resource] = static_cast<double>(std::min(total[resource], root.claim[resource]));
  divide_below(root);
}

} // namespace usher::plugins
