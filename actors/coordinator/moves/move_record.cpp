#include "usher/actors/coordinator/moves/move_record.hpp"

#include "usher/scheduling/moves/replacement.hpp"

namespace usher::actors {

model::stored_move record_of(const scheduling::planned_move& move, const plugins::node_table& cluster) {
  const auto& pod = *move.pod;
  const auto* owner = scheduling::owner_of(pod, cluster);
  model::stored_move record{.uid = pod.uid,
                            .namespace_name = pod.namespace_name,
                            .name = pod.name,
                            .scheduler_name = pod.spec.scheduler_name,
                            .owner_kind = pod.details->moves->owner_kind,
                            .owner_name = pod.details->moves->owner_name,
                            .replicas = owner != nullptr ? owner->replicas : 0,
                            .priority = pod.spec.priority,
                            .request = scheduling::replacement_of(pod, owner).spec.uses.request,
                            .from = move.from,
                            .to = move.to,
                            .goal = std::string{name_of(move.goal)},
                            .why = move.why};
  if (const auto* target = cluster.find(move.to))
    for (const auto& each : target->pods)
      if (may_replace(*each.pod, record))
        record.neighbours.push_back(each.pod->uid);
  return record;
}

scheduling::planned_move plan_of(const model::stored_move& record, model::pod_ptr pod) {
  if (!pod) {
    auto gone = std::make_shared<model::pod>();
    std::tie(gone->uid, gone->namespace_name, gone->name, gone->node_name) =
      std::tie(record.uid, record.namespace_name, record.name, record.from);
    std::tie(gone->spec.scheduler_name, gone->spec.priority, gone->spec.uses.request) =
      std::tie(record.scheduler_name, record.priority, record.request);
    gone->details.edit().moves.edit() = {.owner_kind = record.owner_kind, .owner_name = record.owner_name};
    pod = std::move(gone);
  }
  return {std::move(pod), record.from, record.to,
          plugins::goal_named(record.goal).value_or(plugins::goal::spread), record.why};
}

bool may_replace(const model::pod& fresh, const model::stored_move& record) {
  const auto& facts = fresh.details->moves;
  return facts->owner_name == record.owner_name && facts->owner_kind == record.owner_kind &&
         fresh.namespace_name == record.namespace_name && fresh.uid != record.uid && !fresh.terminating &&
         (record.owner_kind != "StatefulSet" || fresh.name == record.name);
}

model::pod_ptr find_replacement(const model::stored_move& record, const scheduling::cache& cache) {
  model::pod_ptr pending;
  for (const auto& pod : cache.all_pods()) {
    if (pod->finished || !may_replace(*pod, record))
      continue;
    if (pod->node_name == record.to && std::ranges::count(record.neighbours, pod->uid) == 0)
      return pod;
    if (pod->node_name.empty() && (!pending || pod->uid < pending->uid))
      pending = pod;
  }
  return pending;
}

} // namespace usher::actors
