#include "usher/plugins/devices/node_searches.hpp"

#include "usher/model/base/wire.hpp"
#include "usher/plugins/runtime/unfinished.hpp"

namespace usher::plugins {
namespace {

/// Nothing is kept of an attempt that takes less, so the usual pod pays nothing for it.
constexpr model::duration worth_remembering = std::chrono::milliseconds{50};

constexpr model::duration longest_second_search = std::chrono::milliseconds{100};

std::span<const pool_ptr> pools_of(const node_info& node) {
  return node.local_objects ? node.local_objects->pools : std::span<const pool_ptr>{};
}

inventory inventory_of(const claim_plan& plan, const node_info& node) {
  return {*node.node, pools_of(node), plan.shared->near(*node.node), plan.enabled};
}

std::vector<bool> lacks_of(const model::node& node, const claim_plan& plan) {
  std::vector<bool> lacked;
  lacked.reserve(plan.extended.backed.size());
  for (const auto& each : plan.extended.backed)
    lacked.push_back(each.needs_devices_on(node));
  return lacked;
}

/// All that a search reads of a node that has no pools of its own.
std::vector<bool> outlook_of(const model::node& node, const claim_plan& plan) {
  auto reached = lacks_of(node, plan);
  for (const auto position : plan.shared->by_reach.near(node)) {
    const auto before = reached.size();
    for (const auto& each : plan.shared->pools[position]->slices) {
      const auto& slice = each->as<model::resource_slice>();
      if (slice.reach)
        reached.push_back(slice.reach->includes(node));
      else
        for (const auto& device : slice.devices)
          reached.push_back(device.reach && device.reach->includes(node));
    }
    if (std::find(reached.begin() + static_cast<std::ptrdiff_t>(before), reached.end(), true) ==
        reached.end())
      reached.resize(before);
    else
      for (unsigned bit = 0; bit < 32; ++bit) // Which pool that was.
        reached.push_back((position >> bit & 1) != 0);
  }
  return reached;
}

std::string bytes_of(const std::vector<bool>& outlook) {
  return {outlook.begin(), outlook.end()};
}

std::string place_of(const claim_plan& plan, const node_info& node) {
  return pools_of(node).empty() ? bytes_of(outlook_of(*node.node, plan)) : node.node->name;
}

/// All that a search reads of the plan, but for the shared pools.
std::string demand_of(const claim_plan& plan) {
  return plan.demand() + model::wire::encode(plan.enabled, plan.timeout_nanoseconds);
}

verdict unfinished() {
  return {code::unresolvable, {std::string{not_searched_yet}}, /*is_fleeting=*/true};
}

} // namespace

verdict node_searches::judge(const claim_plan& plan, const node_info& node) {
  turn_to(plan);
  if (order_on(plan, *node.node).claims.empty())
    return {};
  if (!pools_of(node).empty())
    return judge_alone(plan, node, node.node->name);
  const auto [known, is_new] = verdicts_.try_emplace(outlook_of(*node.node, plan));
  return is_new ? known->second = judge_alone(plan, node, bytes_of(known->first)) : known->second;
}

verdict node_searches::judge_alone(const claim_plan& plan, const node_info& node, const std::string& place) {
  if (progress_ != nullptr)
    progress_->begin_attempt(attempt_, rows_);
  const auto* earlier = progress_ != nullptr ? progress_->effort_on(place) : nullptr;
  const auto spent = earlier != nullptr ? earlier->spent : model::duration{};
  const auto state = earlier != nullptr ? state_of(plan, node) : 0;
  auto limit =
    earlier == nullptr || progress_->is_due(*earlier) ? allowance_.limit_after(spent) : allowance_.least();
  if (earlier != nullptr) {
    if (const auto* known = progress_->result_for(state))
      return known->verdict();
    if (earlier->state == state && (earlier->attempt == attempt_ || limit <= search_allowance::free_time)) {
      progress_->note_unfinished(*earlier);
      return unfinished();
    }
  }

  const model::duration timeout{plan.timeout_nanoseconds};
  limit = std::min(limit, timeout);
  auto amounts = inventory_of(plan, node);
  search_clock clock{limit, std::ref(now_)};
  auto found = find_devices(order_on(plan, *node.node), {amounts, plan.enabled, selectors_, clock});
  const auto used = clock.used();
  const auto charged = allowance_.charge(limit, used);
  const bool is_cut_short = found.ran_out_of_time && limit < timeout;

  if (progress_ == nullptr && (is_cut_short || allowance_.used() > worth_remembering)) {
    progress_ = &memory_.add(demand_of(plan), now_());
    progress_->begin_attempt(attempt_, rows_);
  }
  if (progress_ == nullptr || (earlier == nullptr && !is_cut_short && used <= search_allowance::free_time))
    return std::move(found.verdict);
  const auto searched = earlier != nullptr ? state : state_of(plan, node);
  const auto& effort = progress_->note_search(place, searched, charged);
  if (is_cut_short) {
    progress_->note_unfinished(effort);
    return unfinished();
  }
  if (!found.verdict.is_error()) // That may name the claim, and the pod is to try again.
    progress_->note_result(searched, {found, amounts});
  return std::move(found.verdict);
}

std::vector<std::size_t> node_searches::choices(const claim_plan& plan, const node_info& node) {
  turn_to(plan);
  auto amounts = inventory_of(plan, node);
  std::vector<std::size_t> positions;
  for (const auto& each : recall_or_search(plan, node, amounts, allowance_.limit_after({})).requests)
    if (each.request->is_prioritized)
      positions.push_back(each.choice);
  return positions;
}

std::vector<model::allocation> node_searches::allocations(const claim_plan& plan, const node_info& node,
                                                          std::span<const model::device* const> preferred) {
  turn_to(plan);
  auto amounts = inventory_of(plan, node);
  const auto found = recall_or_search(plan, node, amounts, search_allowance::longest_timeout);
  if (!found.verdict.passed())
    return {};
  const auto& order = order_on(plan, *node.node);
  if (!preferred.empty()) {
    if (auto reordered = inventory_of(plan, node); reordered.prefer(preferred)) {
      search_clock clock{longest_second_search, std::ref(now_)};
      const auto better = find_devices(order, {reordered, plan.enabled, selectors_, clock});
      if (better.verdict.passed() &&
          std::ranges::equal(better.requests, found.requests, {}, &met_request::choice, &met_request::choice))
        return allocations_of(order, better, node.node->name, plan.enabled);
    }
  }
  return allocations_of(order, found, node.node->name, plan.enabled);
}

device_solution node_searches::recall_or_search(const claim_plan& plan, const node_info& node,
                                                inventory& amounts, model::duration limit) {
  const auto& order = order_on(plan, *node.node);
  if (progress_ != nullptr && progress_->effort_on(place_of(plan, node)) != nullptr)
    if (const auto* known = progress_->result_for(state_of(plan, node)))
      return known->solution_for(order, amounts);
  search_clock clock{limit, std::ref(now_)};
  auto found = find_devices(order, {amounts, plan.enabled, selectors_, clock});
  allowance_.charge(limit, clock.used());
  return found;
}

/// It goes by content, so that a hold that is taken back leaves the state as it was.
std::uint64_t node_searches::state_of(const claim_plan& plan, const node_info& node) {
  const std::hash<std::string> hash;
  if (!shared_state_)
    shared_state_ = hash(model::wire::encode(plan.shared->pools));
  auto bytes = model::wire::encode(*shared_state_, bytes_of(outlook_of(*node.node, plan)));
  if (!pools_of(node).empty())
    bytes += model::wire::encode(node.node->name, node.node->labels, node.local_objects->pools);
  return hash(bytes);
}

void node_searches::turn_to(const claim_plan& plan) {
  if (std::exchange(attempt_, plan.attempt) == plan.attempt)
    return;
  selectors_.trim();
  allowance_ = {};
  progress_ = memory_.empty() ? nullptr : memory_.find(demand_of(plan), now_());
  shared_state_.reset();
  verdicts_.clear();
  orders_.clear();
}

const device_order& node_searches::order_on(const claim_plan& plan, const model::node& node) {
  if (plan.extended.backed.empty() && plan.refused.empty())
    return plan.order;
  const auto [known, is_new] = orders_.try_emplace(lacks_of(node, plan));
  return is_new ? known->second = plan.order_on(node) : known->second;
}

} // namespace usher::plugins
