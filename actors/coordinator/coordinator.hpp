#pragma once

#include "usher/actors/coordinator/condition_tracker.hpp"
#include "usher/actors/coordinator/cycle_meter.hpp"
#include "usher/actors/coordinator/decision_log.hpp"
#include "usher/actors/coordinator/eviction_ledger.hpp"
#include "usher/actors/coordinator/group_roll.hpp"
#include "usher/actors/coordinator/rounds.hpp"
#include "usher/actors/coordinator/shard_governor.hpp"
#include "usher/actors/coordinator/shard_meter.hpp"
#include "usher/actors/coordinator/store.hpp"
#include "usher/actors/coordinator/wait_reviews.hpp"
#include "usher/actors/informer/watch_ages.hpp"
#include "usher/actors/settings.hpp"
#include "usher/messages/binder.hpp"
#include "usher/messages/cluster.hpp"
#include "usher/messages/decisions.hpp"
#include "usher/messages/reporter.hpp"
#include "usher/messages/scheduler.hpp"
#include "usher/plugins/gangs/gang_turn.hpp"

#include <deque>

namespace usher::actors {

/// The scheduling cycle. Tell it what has arrived, then call `advance` and send what that returns.
///
/// One pod, or one gang, is decided at a time. What arrives meanwhile waits, so that all rounds of a decision
/// see one state, and the next decision sees the hold of this one. While a peer is behind, it neither decides
/// nor takes changes, which in turn stops the informers. Only decisions wait for an extender.
class coordinator {
public:
  /// Its reply is to come back as `extender_answered`.
  struct extender_call {
    plugins::extender_line post;
    std::uint64_t consultation = 0;
    plugins::consultation::call call;
  };

  struct outbox {
    std::size_t batches_applied = 0; ///< How many `cluster_changes` to acknowledge, oldest first.
    std::vector<std::pair<std::size_t, messages::shard_request>> shards;
    std::vector<messages::worker_id> released; ///< They have handed their nodes over.
    std::optional<messages::queue_request> queue;
    messages::binder_orders binder;
    std::optional<messages::reports> reporter;
    std::vector<extender_call> extenders;
    std::vector<messages::decision_report> decisions;
  };

  coordinator(scheduler_settings settings, model::clock clock);

  void receive(messages::cluster_changes batch);
  void receive(messages::binder_news news) { news_.push_back(std::move(news)); }
  void receive(plugins::wait_signal signal) { to_binder_.signals.push_back(std::move(signal)); }
  void receive(messages::pods_ready /*nudge*/) { queue_has_pods_ = true; }
  void receive(messages::reports_taken /*receipt*/) { awaiting_reporter_.reset(); }
  void receive(const messages::evictions_ended& news);
  void receive(messages::queue_reply reply);
  void receive(std::size_t shard, messages::shard_reply reply);
  void receive(messages::start_leading order);
  void receive(const messages::extender_answered& answer);
  /// Every own shard has been replaced by an empty one, and the workers are forgotten.
  void receive(messages::reconfigure rules);
  void rebuild_shard(std::size_t shard) { shards_.rebuild(shard, store_.nodes()); }
  void set_time(model::timestamp now) { store_.set_time(now); }
  void stop_deciding() { stopping_ = true; }
  void report_decisions(bool is_wanted) { reports_decisions_ = is_wanted; }

  /// Returns the numbers of its shards. None if its profiles are out of date, and it is to be dismissed.
  std::vector<std::size_t> enlist(const messages::worker_facts& worker, const plugins::profiles_ptr& profiles,
                                  std::size_t shards);
  void receive(messages::retire_worker order) { shards_.retire(order.id); }
  /// Safe to repeat.
  void lose_worker(messages::worker_id worker);
  messages::worker_id host_of(std::size_t shard) const { return shards_.host_of(shard); }

  struct debt {
    messages::worker_id worker = 0;
    model::instant due_at;
  };
  /// The worker that has owed a reply for longest, and when it will count as stuck.
  std::optional<debt> oldest_debt() const;

  [[nodiscard]] outbox advance();
  /// Whether nothing is under way, other than bindings that wait. Ask after `advance`.
  bool is_idle() const;

  bool has_lists() const { return listed_.all() && caught_up_.all(); }
  messages::health health() const;
  model::readings measure() const;
  messages::pod_list pods() const;
  /// While a gang has its turn the store shows tentative holds, and a picture has to wait.
  bool can_be_pictured() const { return !gang_; }
  messages::picture picture(messages::take_picture wanted) const;

private:
  /// While decisions follow each other, the binder is told of this many at once, unless they take too long.
  static constexpr std::size_t bindings_a_message = 16;
  static constexpr model::duration longest_between_orders = 2ms;

  struct binding_record {
    messages::binding_ptr binding;
    std::uint64_t judged_at = 0;
    cycle_meter::attempt_record attempt;
    bool in_window = true;
    bool is_in_doubt = false;
    std::optional<model::object_key> gang; ///< If a gang's turn has begun it.
  };

  /// The pod whose turn it is, if it is one for extenders. While they are asked it waits at the front of
  /// `handed_out_`, and changes go on being applied.
  struct extended_turn {
    plugins::consultation talk;
    model::pod_uid pod;
    const plugins::profile* rules = nullptr;
    std::uint64_t judged_at = 0; ///< The last change that all of the attempt saw. It also names the turn.
    plugins::attempt_ptr plan;   ///< The latest.
    model::instant resumed_at;
  };

  /// A gang's members stay in `handed_out_` until its turn is over.
  struct open_turn {
    open_turn(plugins::draft cluster, plugins::gang_setting setting, std::vector<plugins::domain> domains,
              std::uint64_t name)
      : draft(std::move(cluster)), turn(std::move(setting), std::move(domains), draft), number(name) {}

    plugins::draft draft;
    plugins::gang_turn turn;
    std::uint64_t number; ///< For extenders' answers.
    model::instant asked_at;
  };

  void apply(const messages::cluster_changes& batch);
  void apply(const model::update<model::node>& update);
  void apply(const model::update<model::pod>& update);
  void apply(const model::update<model::object>& update);
  void apply(messages::binder_news news);
  void apply(const messages::binding_update& update);
  /// Whether the pod that holds this room would pass the node's filters now.
  bool still_suits(const plugins::profile& rules, const plugins::node_info& node,
                   const plugins::placed_pod& held) const;
  void publish_changes();
  void adopt(messages::reconfigure rules);

  void decide();
  void conclude(const plugins::attempt_ptr& plan, plugins::outcome result);
  /// Runs PreFilter and PreScore, and keeps a member of a gang to `domain_`.
  plugins::attempt plan_for(const plugins::profile& rules, model::pod_ptr pod,
                            plugins::stopwatch& timer) const;
  void place(plugins::binding chosen);
  /// For a binding that Reserve and Permit have passed. The changes are left to be published.
  binding_record& hold(plugins::binding chosen);
  /// `held_since` is the last change that the attempt saw, if room was held for the pod.
  void fail(const plugins::attempt& plan, const plugins::failure& why,
            std::optional<std::uint64_t> held_since = {});
  void tell_of_failure(const model::pod_ptr& pod, const plugins::failure& why);
  void report(const model::pod_ptr& pod, const plugins::failure& why);
  void carry_out(plugins::effects asked);
  void announce(messages::decision_report report);

  // These are in extending.cpp.
  /// Begins or resumes the pod's turn. Returns its next plan, or null if the attempt has failed.
  plugins::attempt_ptr take_extended_turn(const plugins::profile& rules, const model::pod_ptr& pod,
                                          messages::pod_history history);
  /// After a round that chose no node.
  void consult(const plugins::outcome& result);
  bool awaits_extenders() const;
  std::vector<extender_call> take_extender_calls();

  // These are in gangs.cpp.
  /// Nothing unless the pod is to be decided alone. Otherwise it has been seen to.
  std::optional<plugins::go_alone> direct_member(const plugins::profile& rules, const model::pod_ptr& pod,
                                                 const plugins::membership& in,
                                                 messages::pod_history history);
  plugins::pending_members pending_in(const model::object_key& group, const model::pod_uid& caller,
                                      bool only_in_hand) const;
  boost::unordered_flat_map<std::string_view, messages::pod_history> uids_in_hand() const;
  void park(const model::pod_uid& member, const plugins::membership& in, plugins::gang_plugin::note why);
  bool is_evicting_for(const model::object_key& group) const;
  bool awaits_summoned() const;
  void begin_gang_turn(plugins::gang_setting setting, std::vector<plugins::domain> domains);
  void go_on_with_gang();
  void record_for_gang(plugins::outcome result);
  void pass_draft_on();
  void abandon_gang_turn();
  void end_gang_turn();
  void bind_gang(const plugins::gang_setting& setting, std::vector<plugins::seat> seats);
  void turn_gang_away(const plugins::gang_setting& setting, const plugins::gang_outcome& result);
  plugins::failure failure_in_gang(const model::object_key& group, const messages::binding_update& update);
  void end_gang_binding(const model::object_key& group);
  void tend_groups();
  void warn_of_ignored_group(const model::pod& pod);

  // These are in sharding.cpp.
  void begin_rounds(const plugins::attempt_ptr& plan);
  /// The pod keeps its turn.
  void abandon_rounds();
  void ask_shards(outbox& out);
  void adapt_shards();

  // These are in preemption.cpp.
  void preempt(const model::pod_ptr& pod, const plugins::failure& why, messages::returned_pod afterwards);
  /// With no victim left to wait for, the pod goes straight back to the queue.
  void evict_for(const model::pod_ptr& pod, const plugins::failure& why, messages::returned_pod afterwards);
  void end_nominations(const plugins::node_info& node, std::optional<std::int32_t> below_priority,
                       const std::optional<model::object_key>& except_of = {});
  void end_nomination(const model::pod_uid& nominee);
  void evict_if_victim(const model::pod_ptr& pod, const std::string& node);
  void settle_victim(const model::pod_uid& victim, eviction_ledger::fate outcome);
  void call_nominees(const std::string& node);
  bool has_victims(const std::string& node) const;

  bool may_decide() const;
  bool is_deciding() const { return rounds_.is_under_way() || gang_; }
  bool is_congested() const;
  std::optional<messages::queue_request> next_queue_request();

  scheduler_settings settings_;
  store store_;
  cycle_meter meter_;
  shard_pool shards_;
  shard_meter shard_meter_;
  rounds rounds_{shards_};
  std::optional<shard_governor> governor_;
  model::duration shard_work_{}; ///< For the decision under way.
  condition_tracker conditions_;
  eviction_ledger evictions_;
  wait_reviews reviews_;
  std::optional<extended_turn> extended_;
  group_roll groups_;
  std::unique_ptr<open_turn> gang_;
  model::pod_uid summoner_; ///< The member at the head of the line, while the queue is asked for the others.
  std::pair<plugins::plugin_id, model::label> domain_; ///< Of the pod at hand, and whose rule that is.
  bool has_tended_groups_ = false;
  bool has_warned_of_groups_ = false;
  std::bitset<model::resource_count> listed_;
  std::bitset<model::resource_count> caught_up_ = ~decltype(listed_){};
  watch_ages watches_;
  bool is_leading_ = false;
  bool stopping_ = false;
  std::optional<messages::reconfigure> new_rules_;

  std::deque<messages::cluster_changes> batches_;
  std::vector<messages::binder_news> news_;

  std::deque<messages::handed_pod> handed_out_;
  boost::unordered_flat_map<model::pod_uid, binding_record> bindings_;
  std::size_t in_window_ = 0;
  /// If time stands still: a gang, or a pod whose volumes or claims are being written. It is bound before the
  /// next.
  std::set<model::pod_uid> slow_bindings_;

  messages::queue_request to_queue_;
  std::optional<model::instant> awaiting_queue_; ///< Since when.
  bool queue_has_pods_ = false;
  messages::binder_orders to_binder_;
  model::duration work_since_orders_{};
  messages::reports to_reporter_;
  std::optional<model::instant> awaiting_reporter_;
  bool reports_decisions_ = false;
  std::vector<messages::decision_report> decisions_;
  decision_log recent_;
};

} // namespace usher::actors
