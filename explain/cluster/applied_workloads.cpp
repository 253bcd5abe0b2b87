#include "usher/explain/cluster/applied_workloads.hpp"

#include <boost/json/value.hpp>

#include <algorithm>

namespace usher::model {

namespace {

class workload_planner {
public:
  workload_planner(const cluster_input& input, const manifest_set& source) : input_(input) {
    for (const auto* set : {&input.written, &source}) {
      for (const auto& each : set->workloads)
        latest_.insert_or_assign(workload_name::of(each.source), &each.source);
      for (const auto& each : set->autoscalers)
        autoscalers_.insert_or_assign(each.target, each);
    }
  }

  const std::map<workload_name, autoscaler>& autoscalers() const { return autoscalers_; }

  /// Null if there is none.
  const document* find(const workload_name& name) const {
    const auto found = latest_.find(name);
    return found != latest_.end() ? found->second : input_.catalog->find(name);
  }

  /// An autoscaler leaves a workload that is scaled to zero alone.
  std::vector<spec_ptr> parts_of(const document& source, std::optional<std::size_t> replicas_before,
                                 bool is_maxed) const {
    const auto name = workload_name::of(source);
    const auto own = source.within([&] { return source.object["spec"]["replicas"]; });
    auto scaled = source;
    if (const auto found = autoscalers_.find(name); found != autoscalers_.end()) {
      const auto now = own ? source.within([&] { return read_count(own, 1); }) : replicas_before.value_or(1);
      const auto& [target, least, most] = found->second;
      auto changed = source.copy();
      mapping_at(changed, "spec").as_object()["replicas"] = now == 0   ? 0
                                                            : is_maxed ? most
                                                                       : std::clamp(now, least, most);
      if (own || is_maxed || replicas_before || least > 1)
        scaled = source.with(std::move(changed));
    }
    return specs_of(
      scaled, [this](const auto& other) { return find(other); }, &source == input_.catalog->find(name));
  }

private:
  const cluster_input& input_;
  std::map<workload_name, const document*> latest_;
  std::map<workload_name, autoscaler> autoscalers_;
};

} // namespace

applied_workloads plan_workloads(const cluster_input& input, const manifest_set& source,
                                 const controller_manager& controllers, bool maxes_autoscalers) {
  const workload_planner planner{input, source};
  applied_workloads plan;
  std::set<workload_name> seen;
  const auto add = [&](const workload_name& name, std::size_t place) {
    const auto* found = planner.find(name);
    if (found == nullptr || !seen.insert(name).second)
      return;
    const auto former = controllers.specs_of(name);
    plan.workloads.push_back(
      {name,
       planner.parts_of(*found, former.empty() ? std::nullopt : former.front()->replicas, maxes_autoscalers),
       place});
  };
  for (const auto& each : source.workloads)
    add(workload_name::of(each.source), each.place);
  for (const auto& each : source.workloads)
    for (const auto& other : input.catalog->dependants_of(workload_name::of(each.source)))
      if (other.kind == "Rollout")
        add(other, each.place);
  for (const auto& each :
       &source == &input.applied ? std::span{source.autoscalers} : std::span<const autoscaler>{})
    add(each.target, SIZE_MAX);
  for (const auto& [target, unused] : planner.autoscalers())
    if (maxes_autoscalers)
      planner.find(target) != nullptr ? add(target, SIZE_MAX) : plan.unmodelled.push_back(target);
  return plan;
}

} // namespace usher::model
