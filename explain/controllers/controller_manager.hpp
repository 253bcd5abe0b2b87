#pragma once

#include "usher/explain/controllers/revisions.hpp"

namespace usher::model {

/// What has become of a workload that has been applied, or has lost a pod.
struct workload_status {
  /// In the order in which one part of an object outweighs another.
  enum class change : std::uint8_t { none, unchanged, scaled, updated, created };

  workload_name name;
  change what = change::none;
  std::size_t wanted_before = 0;
  std::size_t ready_before = 0;
  std::size_t wanted = 0;
  std::size_t ready = 0;
  std::size_t outdated = 0;       ///< The pods that its rollout has yet to replace.
  std::vector<pod_id> pods;       ///< Those that are active.
  std::optional<new_pod> refused; ///< The pod that it cannot create. It has no pod if it is itself refused.
  std::string failure;
};

/// Runs the controllers of workloads. One that is not applied gets a controller once it loses a pod.
class controller_manager {
public:
  controller_manager(cluster_state& cluster, const workload_catalog& catalog, bool ignores_order);

  /// Over what has its name. `place` is its own in the input.
  void apply(std::vector<spec_ptr> parts, const workload_name& subject, std::size_t place);
  /// As it was last applied, or else as it is stored.
  std::vector<spec_ptr> specs_of(const workload_name& subject) const;
  /// What is applied from now on is the change, and `workload_status` compares with the present.
  void begin_change();

  void notice(pod_id id);
  /// Lets each controller that has had news take a step.
  void sync();
  /// A controller that is refused backs off, so the others have come to rest by the time that it tries again.
  /// Returns whether one is due now, as a pod has gone since.
  bool end_back_off();

  pod_owners& owners() { return owners_; }
  /// What a budget counts on. Nothing for a kind that has no scale.
  std::optional<std::size_t> scale_of(const workload_name& id);
  /// Makes pods like its youngest. Nothing if the template is not known.
  std::optional<pod_template> template_of(const workload_name& subject);

  /// In the order in which they were first touched.
  std::vector<workload_status> statuses();
  const std::vector<std::string>& caveats() const { return caveats_; }

private:
  struct running {
    workload_status before; ///< With only its name, its change and what it wanted.
    std::unique_ptr<pod_control> control;
    std::unique_ptr<controller> keeper; ///< Null once its pods are removed for good.
  };

  running& entry_for(const workload_name& id, const workload_name& subject);
  void start(const spec_ptr& applied, const spec_ptr& former, std::size_t place);
  void start_replacing(const workload_name& id);
  void leave_as_it_is(const workload_name& subject, std::span<const spec_ptr> parts);
  void retire(const workload_name& id, const workload_name& subject);
  void make_way_for(const workload_spec& run);
  std::optional<refusal> admit(const workload_name& subject, std::span<const spec_ptr> parts,
                               std::span<const spec_ptr> former);
  spec_ptr with_status(const spec_ptr& applied, const spec_ptr& former);

  pod_owners owners_;
  controller_context context_;
  std::vector<running> running_;
  std::map<workload_name, std::size_t> positions_; ///< Among those, by `id`.
  std::map<workload_name, std::vector<spec_ptr>> applied_;
  std::set<std::size_t> due_, refused_;
  std::size_t ordinals_ = 0; ///< Of all StatefulSets that have been applied.
  bool has_removal_ = false;
  std::vector<std::string> caveats_;
};

} // namespace usher::model
