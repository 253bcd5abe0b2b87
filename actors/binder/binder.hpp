#pragma once

#include "usher/actors/binder/binding_cycle.hpp"
#include "usher/model/base/readings.hpp"

namespace usher::actors {

/// Owns a `binding_cycle` for each pod that is assumed and not yet bound. Tell it what has arrived, then call
/// `advance` and send what that returns.
///
/// It only passes each event to its cycle, and says in which order the cycles advance.
class binder {
public:
  struct outbox {
    std::vector<messages::ticketed_write> writes;
    std::vector<ticketed_task> tasks;
    messages::binder_news news;
    std::vector<messages::ticketed_write> withdrawn;
  };

  explicit binder(run_policy policy = {}) { context_.policy = policy; }
  binder(const binder&) = delete;
  binder& operator=(const binder&) = delete;

  void receive(const messages::binder_orders& orders, model::instant now);
  void receive(const messages::writes_finished& finished, model::instant now);
  void receive(const messages::task_finished& finished, model::instant now);
  /// For tasks. The cluster's actor checks the permit for writes.
  void receive(model::write_permit permit) { context_.tasks.set_permit(permit); }

  /// A cycle whose bind has not been sent goes no further.
  void wind_down() { context_.is_winding_down = true; }

  [[nodiscard]] outbox advance(model::instant now);
  std::optional<model::instant> next_deadline() const;
  /// Whether it is winding down, and no request that it sent can still commit.
  bool has_wound_down() const;
  model::readings measure() const;

private:
  /// Null if the pod's cycle has ended.
  binding_cycle* find(const model::pod_uid& pod);
  /// Advances the cycle, and destroys it if it has ended.
  void drive(binding_cycle& cycle, model::instant now);
  void drive_each(const std::vector<model::pod_uid>& pods, model::instant now);
  void release_gang(const gang_barrier& barrier);
  void drive_released(model::instant now);
  void deliver_signals(model::instant now);
  void start_bind_tasks(model::instant now);

  binding_context context_;
  std::unordered_map<model::pod_uid, binding_cycle, model::quick_hash> cycles_;
  std::vector<model::pod_uid> released_; ///< From a gang's barrier, and not driven since.
};

} // namespace usher::actors
