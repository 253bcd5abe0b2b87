#pragma once

#include "usher/model/base/readings.hpp"
#include "usher/plugins/indexes/load/load_account.hpp"

namespace usher::plugins {

/// Percentages of a node's allocatable. 0 stands for no limit.
struct load_limit {
  std::int32_t cpu = 0;
  std::int32_t memory = 0;

  bool empty() const { return cpu == 0 && memory == 0; }
  /// The resource of which the load has reached the limit, or nothing.
  std::string_view reached_by(cpu_and_memory load, const model::node& node) const;
  bool operator==(const load_limit&) const = default;
};

/// All that is known of one node's load.
struct load_report {
  std::optional<usage_sample> sample;
  std::int64_t age = 0; ///< Of the sample, in seconds.
  bool is_expired = false;
  load_parts parts;
};

/// Works out each node's load in a table of the whole cluster: its sample, plus an estimate for each pod that
/// the sample does not cover, less the pods that have left since. A node without a fresh sample has the
/// requests of its pods.
///
/// The hooks only take notes, and `take_changes` does the work. Placing a pod for which MeasuredLoad has
/// reserved its estimate leaves no work.
class node_loads final : public table_index {
public:
  struct row_load {
    row_id row = 0;
    node_local_objects::load_base load;
    bool fell = false; ///< Below one of the limits.
  };

  /// Each profile calls it. The shortest age holds for all of them.
  void configure(std::chrono::seconds max_age, load_limit limit, bool is_recorded);

  /// The nodes whose load is no longer what their local objects say, or has fallen below a limit.
  std::vector<row_load> take_changes(const node_table& cluster);
  /// When `take_changes` will have work, though nothing else happens. It may turn out to have none.
  std::optional<model::timestamp> next_expiry() const;

  // These are as of the last `take_changes`.
  pod_estimate estimate(const model::pod& pod) const { return estimates_.estimate(pod); }
  load_report report_on(const node_info& node) const;

  /// The time that a pod which is placed now gets.
  std::int64_t time_of_arrival(const node_table& cluster) const;
  void add_to(model::readings& result, const node_table& cluster) const;

  bool is_configured() const override { return true; }
  void node_changed(const node_info& row, const model::node* before) override;
  void pod_added(const node_info& row, const placed_pod& placed) override;
  void pod_removed(const node_info& row, const placed_pod& placed) override;
  void object_changed(const object_change& what) override;

private:
  struct row_record {
    load_account account;
    cpu_and_memory load;
    bool is_stale = false;
    bool is_measured = false;
    bool is_listed = false; ///< Among `estimating_rows_`.
  };

  std::int64_t seconds_now(const node_table& cluster) const;
  std::int64_t cutoff_at(std::int64_t now) const;
  row_record& record_of(row_id row);
  void mark_stale(row_id row);
  void note_estimates(row_id row);
  void take_samples(const node_table& cluster);
  void expire_samples(const node_table& cluster);
  const usage_sample* fresh_sample_of(const std::string& node) const;
  void count_measured(const node_table& cluster);
  void work_out(const node_table& cluster, const node_info& node, std::vector<row_load>& changes);

  std::int64_t max_age_ = 86'400;
  std::vector<load_limit> limits_;
  bool is_recorded_ = false;

  pod_estimates estimates_;
  model::quick_map<std::string, usage_sample> node_samples_; ///< With those that have expired.
  std::vector<row_record> rows_;
  std::vector<object_change> new_samples_;
  std::vector<row_id> stale_rows_;
  std::vector<row_id> estimating_rows_; ///< Those whose load depends on the samples of pods.
  std::size_t measured_rows_ = 0;
  bool have_estimates_changed_ = false;
  std::int64_t now_ = 0;
  std::int64_t newest_ = 0;
  std::int64_t cutoff_ = INT64_MIN;       ///< A sample from before this has expired.
  std::int64_t oldest_fresh_ = INT64_MAX; ///< No fresh sample is older.
};

} // namespace usher::plugins
