#pragma once

#include "usher/actors/queue/listeners.hpp"
#include "usher/actors/queue/queue_meter.hpp"
#include "usher/actors/settings.hpp"
#include "usher/messages/internal/queue.hpp"
#include "usher/model/base/readings.hpp"

#include <array>
#include <deque>
#include <map>
#include <set>

namespace usher::actors {

/// Knows where each pending pod is, and which is next. A pod is always in exactly one place.
class scheduling_queue {
public:
  using place = queue_place;

  scheduling_queue(plugins::profiles_ptr profiles, const queue_settings& settings);

  /// Applies the changes, requeues the pods that are returned, and then pops those that are wanted.
  messages::queue_reply exchange(messages::queue_request request, model::instant now);

  /// Moves the pods whose time has come.
  void advance(model::instant now);
  std::optional<model::instant> next_deadline() const;

  bool has_ready() const {
    return !active_.empty() || !retries_.empty() || (!early_.empty() && !early_is_paused_);
  }
  std::size_t count(place where) const { return meter_.count(where); }
  /// A series that it has once given stays, at zero.
  model::readings measure();

private:
  struct entry;

  struct queue_order {
    const plugins::queue_sort_plugin* rule;
    bool goes_before(const entry& a, const entry& b) const;
    bool operator()(entry* a, const entry* b) const;
  };

  /// A pod is taken out by its position, so a plugin whose order is not a strict one can lose none.
  using line = std::multiset<entry*, queue_order>;

  struct entry {
    plugins::queued_pod item;
    /// Null once its profile is gone. It is then never queued again.
    const plugins::profile* profile = nullptr;
    place where = place::in_flight;
    plugins::unschedulable_plugins blockers; ///< The plugins that rejected or gated it.
    plugins::plugin_states notes;
    std::string nominated_node;
    plugins::interest_list interests;
    plugins::event_set listens_to = 0; ///< The kinds of change among those.
    unsigned rejections = 0;
    unsigned errors = 0; ///< Since the last rejection.
    bool may_pop_early = false;
    bool awaits_victims = false;
    bool is_owed_a_try = false; ///< At the end of its back-off, if nothing wakes it sooner.
    /// While it is in flight: a rejection by one of these plugins is followed by a try at once.
    plugins::plugin_set activated_for = 0;
    bool was_flushed = false;
    queue_meter::tag tag;
    std::uint32_t attempts = 0;
    std::optional<model::instant> first_ready_at;
    model::instant failed_at;
    model::instant backoff_until;
    std::optional<line::iterator> position;        ///< In its `line_of`.
    std::pair<const entry*, bool> last_comparison; ///< While it is being put there.
  };

  messages::queue_reply pop(const messages::queue_request& request, model::instant now);
  /// Of the active pods, of which there is at least one.
  entry& next_active(model::instant now) const;
  line& line_of(const entry& pod);
  void adopt(messages::queue_config config, model::instant now);
  /// False for the change to an object that can wake no pod, which is not worth replaying.
  bool apply(const plugins::change& what, model::instant now);
  void update(const plugins::pending_change& what, model::instant now);
  void follow_nomination(const plugins::placement_change& what, model::instant now);
  void requeue(const messages::returned_pod& returned, model::instant now);
  /// Does not spare a pod the back-off of an error.
  void end_backoff(const model::pod_uid& uid, model::instant now);
  void activate(const plugins::activation& order, model::instant now);
  /// Only if one of the `rejecting` plugins has rejected or gated the pod, or does so in the attempt under
  /// way.
  void activate(entry& pod, plugins::plugin_set rejecting, model::instant now);
  bool missed_help(const entry& pod, std::uint64_t judged_at) const;
  void forget_old_changes();

  void count_entry(const entry& pod, std::string_view cause, place where) {
    meter_.count_entry(pod.tag, pod.where, cause, where);
  }

  /// These take a pod that is in flight. `cause` is for the metrics, in kube-scheduler's words.
  void admit(entry& pod, std::string_view cause, model::instant now);
  void enter(entry& pod, place where);
  /// Takes the pod from wherever it waits, so that it counts as in flight.
  void withdraw(entry& pod);
  std::optional<model::instant> deadline_of(const entry& pod) const;

  static void block(entry& pod, plugins::unschedulable_plugins blockers, plugins::plugin_states notes);
  static bool helps(const entry& pod, const plugins::change& what, plugins::event_set kind);

  plugins::profiles_ptr profiles_;
  queue_settings settings_;
  model::quick_map<model::pod_uid, std::unique_ptr<entry>> pods_;
  std::uint64_t tickets_ = 0;
  plugins::object_table objects_; ///< For PreEnqueue.

  line active_;                ///< Those that have yet to fail.
  line retries_;               ///< The other active ones.
  line early_;                 ///< Those in back-off that may be taken when nothing is active.
  listeners<entry> listeners_; ///< The unschedulable and the gated.
  std::map<std::pair<model::instant, std::uint64_t>, entry*> deadlines_;
  model::instant early_from_ = model::instant::min(); ///< No pod is taken early before this.
  bool early_is_paused_ = false;
  model::instant retries_from_ =
    model::instant::min(); ///< Until then the retries go after the other active pods.

  std::deque<scheduling::numbered_change> recent_; ///< For the pods that are in flight.
  std::uint64_t forgotten_to_ = 0;
  std::uint64_t config_since_ = 0;

  queue_meter meter_;
  std::set<model::readings::label_values> blockers_seen_;
};

} // namespace usher::actors
