#pragma once

#include "usher/messages/internal/queue.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <deque>

namespace usher::actors {

/// The coordinator's side of the scheduling queue: the pods that it has popped and not yet scheduled, and
/// what the queue has yet to be told. One request is outstanding at a time.
class queue_client {
public:
  explicit queue_client(model::clock clock) : clock_(std::move(clock)) {}

  void receive(messages::pods_ready /*nudge*/) { queue_has_pods_ = true; }
  void receive(messages::queue_reply reply);

  /// In the order in which they are to be scheduled.
  const std::deque<messages::handed_pod>& popped() const { return popped_; }
  /// By uid. It is good until `popped` changes.
  boost::unordered_flat_map<std::string_view, messages::pod_history> histories() const;
  messages::handed_pod take_next();
  /// Requeues the popped pods as they were, if the attempts before them have taken a whole `time_slice`. So a
  /// pod that has arrived since waits for no more than that and one attempt. Returns whether it has.
  bool give_back_if_late(std::uint64_t last_change);
  /// Makes it the next again.
  void put_first(messages::handed_pod pod) { popped_.push_front(std::move(pod)); }
  void put_last(messages::handed_pod pod) { popped_.push_back(std::move(pod)); }
  template <class Test>
  void drop_popped(Test has_uid) {
    std::erase_if(popped_, [&](const auto& each) { return has_uid(each.uid); });
  }
  template <class Test>
  void move_first(Test has_uid) {
    std::ranges::stable_partition(popped_, has_uid, &messages::handed_pod::uid);
  }

  // These go with the next request.
  void tell(scheduling::numbered_change&& change) { unsent_.changes.push_back(std::move(change)); }
  /// Gives back a pod that was popped, and has not been placed.
  void requeue(messages::returned_pod pod) { unsent_.returned.push_back(std::move(pod)); }
  void note_failed_retry(model::duration taken) { unsent_.spent_on_failed_retries += taken; }
  /// Makes a waiting pod ready at once.
  void activate(model::pod_uid pod) { unsent_.activate.push_back(std::move(pod)); }
  void activate(plugins::activation order) { unsent_.activations.push_back(std::move(order)); }
  /// Asks for a pod out of its turn, from wherever it waits.
  void pop_by_uid(model::pod_uid pod) { unsent_.pop_by_uid.push_back(std::move(pod)); }
  void reconfigure(messages::queue_config config) { unsent_.config = std::move(config); }

  /// The request to send now, if any. It pops up to `wanted` pods. While `may_wait`, a few changes alone are
  /// not worth a request.
  std::optional<messages::queue_request> next_request(std::size_t wanted, bool may_wait);

  bool has_uids_to_pop() const { return !unsent_.pop_by_uid.empty(); }
  /// Whether the queue had further ready pods, as of its last word.
  bool has_more() const { return queue_has_pods_; }
  /// How many there have been, and the number of the first that follows all that the queue has been told so
  /// far.
  std::uint64_t replies() const { return replies_; }
  std::uint64_t reply_with_all_news() const {
    return replies_ + (waiting_since_ ? 1 : 0) + (news() > 0 ? 1 : 0);
  }
  /// When the outstanding request was sent, if there is one.
  std::optional<model::instant> waiting_since() const { return waiting_since_; }
  /// Whether the queue is so far behind that no more changes should be made.
  bool is_congested() const;

private:
  std::size_t news() const {
    return unsent_.changes.size() + unsent_.returned.size() + unsent_.activate.size() +
           unsent_.activations.size();
  }

  model::clock clock_;
  std::deque<messages::handed_pod> popped_;
  messages::queue_request unsent_;
  std::optional<model::instant> waiting_since_;
  std::optional<model::instant> slice_began_at_; ///< When the first of the popped pods was taken.
  bool queue_has_pods_ = false;
  std::uint64_t replies_ = 0;
};

} // namespace usher::actors
