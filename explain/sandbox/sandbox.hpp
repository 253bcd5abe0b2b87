#pragma once

#include "usher/model/manifests.hpp"
#include "usher/plugins/framework/obstacle.hpp"
#include "usher/scheduling/cycle/cache_snapshot.hpp"
#include "usher/scheduling/cycle/transaction.hpp"

namespace usher::explain {

/// A copy of a cluster, on which changes can be tried and taken back.
class sandbox final : public plugins::editable_cluster {
public:
  /// Takes back what is changed while it lives.
  class experiment {
  public:
    explicit experiment(sandbox& box) : box_(box), kept_(box.undo_.mark()) { ++box.experiments_; }
    experiment(const experiment&) = delete;
    experiment& operator=(const experiment&) = delete;
    ~experiment(); // NOLINT(bugprone-exception-escape): it throws only if memory has run out.

  private:
    sandbox& box_;
    std::size_t kept_;
  };

  sandbox() = default;
  /// An empty one for these profiles.
  explicit sandbox(const plugins::profile_set& profiles) { profiles.prepare_table(table_); }
  /// As a scheduler with these profiles would have it.
  sandbox(const model::manifests& cluster, const plugins::profile_set& profiles);
  /// As a scheduler has had it.
  explicit sandbox(const scheduling::cache_snapshot& seen);

  /// With their local objects up to date.
  const plugins::node_table& nodes() override;
  void set_time(model::timestamp now) { table_.set_time(now); }

  void apply(const plugins::change& what);
  void put(model::node_ptr node) override;
  void put(model::object_ptr object) override;
  void place(model::pod_ptr pod, const std::string& node) override;
  void remove(const model::pod_uid& pod, const std::string& node) override;
  /// With its CSINode and devices, its static pods, and those of its DaemonSets.
  void put_node_like(const std::string& original, const std::string& name);

  /// Its changes show in `nodes`. It has to be taken back before any change that is older than it.
  scheduling::transaction begin_transaction();

private:
  /// Removes the departed pods once their use is known, so that it comes off their nodes' load.
  void take_off_with_samples(const model::manifests& cluster);

  plugins::node_table table_;
  scheduling::undo_log undo_;
  std::size_t experiments_ = 0;
};

} // namespace usher::explain
