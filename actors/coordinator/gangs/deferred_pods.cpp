#include "usher/actors/coordinator/gangs/deferred_pods.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/indexes/pods/group_members.hpp"

namespace usher::actors {
namespace {

constexpr auto longest_pause = std::chrono::seconds{1};

} // namespace

bool deferred_pods::defer(const plugins::profile& profile, const model::pod& pod,
                          messages::handed_pod& handed) {
  if (std::exchange(in_turn_, {}) == pod.uid)
    return false;
  const auto& nodes = peers_.cache.nodes();
  const auto grows = [&] {
    const auto key = group_of(pod);
    const auto* group = key ? nodes.find(*key) : nullptr;
    return group != nullptr && nodes.index<plugins::group_members>().is_whole(*group);
  };
  if (handed.is_out_of_turn && !grows()) // It completes a gang that the last leader has bound in part.
    return false;
  if (pods_.contains(pod.uid)) // It has gone and come again before its first turn.
    return true;
  auto own = std::make_unique<entry>();
  own->priority = pod.spec.priority;
  const auto* policy = profile.queueing.plugin;
  if (pod.job() != nullptr && policy != nullptr && policy->is_in_use(nodes) && !order_)
    order_ = policy->make_order();
  if (pod.job() != nullptr && policy != nullptr && order_ && order_->add(pod, *own, nodes))
    ++ordered_[own->priority];
  else if (grows() && groups_.has_waiting_gang_besides(group_of(pod).value()))
    own->growing = growing_[own->priority].insert(growing_[own->priority].end(), pod.uid);
  else
    return false;
  if (empty())
    begin_gathering();
  own->handed = std::move(handed);
  own->handed.is_out_of_turn = true;
  const std::string_view uid = own->handed.uid;
  pods_.emplace(uid, std::move(own));
  return true;
}

std::optional<messages::handed_pod> deferred_pods::take(const model::pod_uid& pod) {
  const auto found = pods_.find(pod);
  if (found == pods_.end())
    return std::nullopt;
  const auto own = std::move(found->second);
  pods_.erase(found);
  if (own->growing) {
    if (auto& line = growing_[own->priority]; line.erase(*own->growing), line.empty())
      growing_.erase(own->priority);
  } else {
    order_->remove(*own);
    if (--ordered_[own->priority] == 0)
      ordered_.erase(own->priority);
  }
  return std::move(own->handed);
}

const model::pod_uid& deferred_pods::next_in_order() {
  return static_cast<const entry&>(order_->next(peers_.cache.nodes())).handed.uid;
}

void deferred_pods::give_back() {
  while (!empty()) {
    auto handed = take(ordered_.empty() ? growing_.begin()->second.front() : next_in_order()).value();
    handed.is_out_of_turn = false;
    peers_.queue.put_last(std::move(handed));
  }
  order_.reset();
}

std::int32_t deferred_pods::top_priority() const {
  return std::max(ordered_.empty() ? INT32_MIN : ordered_.rbegin()->first,
                  growing_.empty() ? INT32_MIN : growing_.rbegin()->first);
}

void deferred_pods::begin_gathering() {
  is_gathered_ = false;
  awaited_reply_ = peers_.queue.reply_with_all_news();
  pops_left_ = static_cast<std::int64_t>(peers_.cache.pending_count()) + 1;
}

bool deferred_pods::is_gathered(const model::pod* first_popped) {
  const auto& queue = peers_.queue;
  const bool is_informed = queue.replies() >= awaited_reply_;
  if (!is_gathered_ && first_popped != nullptr)
    is_gathered_ = --pops_left_ <= 0 || (is_informed && first_popped->job() == nullptr &&
                                         first_popped->spec.priority < top_priority());
  else if (!is_gathered_)
    is_gathered_ = is_informed && queue.popped().empty() && !queue.has_more();
  return is_gathered_;
}

/// Until the watch shows them terminating, victims still count for their queue.
bool deferred_pods::is_paused() {
  if (binding_ && !groups_.is_unsettled(*binding_))
    binding_ = nullptr;
  if (!policy_.has_timers || ordered_.empty() || (!binding_ && !preemption_.is_evicting_for_a_job())) {
    paused_at_.reset();
    return false;
  }
  const auto now = peers_.meter.now();
  paused_at_ = paused_at_.value_or(now);
  return now < *paused_at_ + longest_pause;
}

std::optional<model::instant> deferred_pods::next_deadline() const {
  const bool is_ahead = paused_at_ && !empty() && peers_.meter.now() < *paused_at_ + longest_pause;
  return is_ahead ? std::optional{*paused_at_ + longest_pause} : std::nullopt;
}

void deferred_pods::give_turn() {
  if (waiting_.wake_if_room_was_freed() && !std::exchange(has_woken_gangs_, true))
    begin_gathering();
  const auto& popped = peers_.queue.popped();
  const auto first = popped.empty() ? nullptr : peers_.cache.pending(popped.front().uid);
  if (!is_gathered(first.get()) || is_paused())
    return;
  // A popped pod goes first if it may be deferred too, and takes turns with these if it has their priority.
  if (first && (first->job() != nullptr || first->spec.priority >= top_priority()) &&
      (std::exchange(had_last_turn_, false) || first->spec.priority > top_priority() ||
       first->job() != nullptr || group_of(*first)) &&
      pops_left_-- > 0)
    return;
  const bool is_ordered =
    !ordered_.empty() && (growing_.empty() || ordered_.rbegin()->first >= growing_.rbegin()->first);
  in_turn_ = is_ordered ? next_in_order() : growing_.rbegin()->second.front();
  peers_.queue.put_first(take(in_turn_).value());
  had_last_turn_ = true;
  has_woken_gangs_ = false;
  pops_left_ = static_cast<std::int64_t>(peers_.cache.pending_count()) + 1;
}

} // namespace usher::actors
