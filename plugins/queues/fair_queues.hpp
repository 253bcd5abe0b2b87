#pragma once

#include "usher/plugins/cel/device_facts.hpp"
#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_points.hpp"
#include "usher/plugins/runtime/policies.hpp"

namespace usher::plugins {

class queue_ledger;

/// Shares the cluster among the Queues of scheduling.volcano.sh. As a queue policy it admits their jobs and
/// gives them turns, as a preemption policy it takes back what a queue has lent, and at PreFilter it keeps
/// each queue under its ceiling. It has nothing to say about a pod that is in no queue.
class fair_queues final : public pre_filter_plugin, public queue_policy, public preemption_policy {
public:
  static constexpr std::string_view name = "FairQueues";
  static model::kind_list kinds() {
    using enum model::resource;
    return {model::declare(volcano_groups), model::declare(queues, {.wakes_pods = false}),
            model::declare(priority_classes, {.wakes_pods = false})};
  }

  explicit fair_queues(const features& enabled);

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool needs_rare_spec() const override { return true; }
  /// `take_news` wakes the pods that it has refused.
  event_set retry_on() const override { return 0; }

  bool is_in_use(const node_table& cluster) const override;
  std::unique_ptr<pod_order> make_order() const override;
  std::string why_held_back(const model::pod& member, const node_table& cluster) const override;
  refused_choices::list choices_refused_to(const model::pod& pod, const node_table& cluster) const override;
  std::pair<bool, std::int32_t> importance_of(const model::pod& member,
                                              const node_table& cluster) const override;
  void note_hopeless(const model::object_key& group, bool is_hopeless,
                     const node_table& cluster) const override;
  group_admission admission_of(const model::object_key& group, const node_table& cluster) const override;
  bool has_news(const node_table& cluster) const override;
  policy_news take_news(const node_table& cluster) const override;
  std::vector<model::write> take_status_writes(const node_table& cluster) const override;
  std::vector<tenant_report> report(const node_table& cluster) const override;
  std::optional<tenant_standing> standing_of(const model::pod& pod, const node_table& cluster) const override;

  std::optional<bool> may_evict(const model::pod& preemptor, const node_table& cluster) const override;
  std::unique_ptr<eviction_rules> rules_for(const model::pod& preemptor,
                                            const node_table& cluster) const override;
  std::optional<std::strong_ordering> precedence(const model::pod& pod, const model::pod& waiting,
                                                 const node_table& cluster) const override;

private:
  struct asker;

  queue_ledger& ledger_of(const node_table& cluster) const;
  /// Nothing for a pod that has no job in the ledger.
  std::optional<asker> asker_of(const model::pod& pod, const node_table& cluster) const;

  cel::dialect dialect_;
};

} // namespace usher::plugins
