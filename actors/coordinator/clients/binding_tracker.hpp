#pragma once

#include "usher/actors/coordinator/clients/cycle_meter.hpp"
#include "usher/actors/coordinator/clients/wait_reviews.hpp"
#include "usher/messages/internal/binder.hpp"
#include "usher/model/base/hash.hpp"
#include "usher/plugins/gangs/gang_plugin.hpp"

#include <set>

namespace usher::actors {

/// The coordinator's side of the binder: the pods that are assumed and not yet bound, and the orders that the
/// binder has yet to be sent.
///
/// No pod is scheduled while the *window* is full. A binding is in the window until the binder first has news
/// of it, which is that it has ended or will take long.
class binding_tracker {
public:
  /// How far a binding is from being taken back, for a pod whose room another has taken.
  enum class recall : std::uint8_t { possible, asked, too_late };

  struct record {
    messages::binding_ptr binding;
    std::uint64_t judged_at = 0; ///< The last change that its attempt saw.
    cycle_meter::attempt_record attempt;
    std::shared_ptr<const plugins::confinement> within; ///< Null if it may go anywhere.
    std::optional<model::object_key> gang;              ///< If a gang's cycle has begun it.
    std::uint64_t history_entry = 0;                    ///< In the `decision_history`.
    bool is_in_window = true;
    bool is_in_doubt = false; ///< Its bind has been sent, and has had no answer.
    binding_tracker::recall recall = recall::possible;
    bool follows_gang = false;      ///< It is recalled only because another member of its gang was.
    bool holds_others_back = false; ///< No other pod is to be scheduled until it has ended.
  };

  explicit binding_tracker(std::size_t window) : window_(window) {}

  std::size_t window() const { return window_; }
  void resize_window(std::size_t window) { window_ = window; }
  bool has_room_for(std::size_t more) const { return in_window_ + more <= window_; }
  bool is_window_empty() const { return in_window_ == 0; }

  /// Hands the binding to the binder.
  void start(record&& begun);
  /// For members that are started before the next orders go.
  void start_gang(messages::gang_start gang) { unsent_.gangs.push_back(std::move(gang)); }
  /// For each piece of news of a binding.
  record& leave_window(const model::pod_uid& pod);
  /// The pod has to be being bound.
  record end(const model::pod_uid& pod);
  /// Null if the pod is not being bound.
  const record* find(const model::pod_uid& pod) const;
  std::size_t size() const { return records_.size(); }

  bool holds_others_back() const { return holding_back_ > 0; }

  // These go with the next orders: see `binder_orders`.
  void signal(std::vector<plugins::wait_signal>&& signals);
  void tell_settled(const model::pod& pod) { unsent_.settled.push_back({pod.uid, pod.node_name}); }
  void tell_outdated(const model::pod_uid& pod) { unsent_.outdated.push_back(pod); }
  void tell_preempted(const model::pod_uid& pod) { unsent_.preempted.push_back(pod); }
  /// The pod has to be being bound.
  record& tell_displaced(messages::displaced_pod pod);
  /// For the binder's answer to that. Null if the binding has ended.
  const record* note_too_late(const model::pod_uid& pod);

  /// Of the pods that wait at PreBind.
  wait_reviews& reviews() { return reviews_; }

  /// While `more_will_follow`, new bindings are gathered until there are `bindings_a_message`, or the shards
  /// have worked for `longest_between_orders`. `work` is what those have done since the last call.
  messages::binder_orders next_orders(bool more_will_follow, model::duration work);
  /// Has the next orders go without waiting.
  void hurry() { work_since_orders_ = longest_between_orders; }

  static constexpr std::size_t bindings_a_message = 16;
  static constexpr model::duration longest_between_orders = std::chrono::milliseconds{2};

private:
  std::size_t window_;
  std::size_t in_window_ = 0;
  model::quick_map<model::pod_uid, record> records_;
  std::size_t holding_back_ = 0;
  wait_reviews reviews_;
  messages::binder_orders unsent_;
  model::duration work_since_orders_{};
};

} // namespace usher::actors
