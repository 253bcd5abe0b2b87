#include "usher/explain/controllers/revisions.hpp"

#include <algorithm>

namespace usher::model {

namespace {

std::vector<revision> group_by_hash(const cluster_state& cluster, std::string_view label,
                                    std::span<const pod_id> pods) {
  std::map<std::string, revision> by_hash;
  for (const auto id : pods) {
    const auto* hash = find_label(cluster[id].pod->labels, label);
    by_hash[hash != nullptr ? *hash : ""].pods.push_back(id);
  }
  std::vector<revision> all;
  for (auto& [hash, each] : by_hash) {
    each.hash = hash;
    each.replicas = each.pods.size();
    all.push_back(std::move(each));
  }
  // A revision is as old as its oldest pod. One that has not started is the youngest.
  std::ranges::sort(all, {}, [&](const revision& each) {
    std::pair oldest{INT64_MAX, each.pods.front()};
    for (const auto id : each.pods)
      oldest.first = std::min(oldest.first, cluster[id].pod->started_at);
    return oldest;
  });
  return all;
}

bool looks_current(const cluster_state& cluster, const revision& candidate, const spec_ptr& spec) {
  const pod_template model{spec, cluster.server()};
  return std::ranges::all_of(candidate.pods, [&](pod_id id) {
    return are_placed_alike(*cluster[id].pod, *model.in_place_of(*cluster[id].pod).pod);
  });
}

/// Null if no pod shows one, or if the template that made it cannot be admitted any more.
const revision* with_injection(const pod_control& control, const workload_history& history,
                               pod_template& into) {
  for (auto each = history.revisions.rbegin(); each != history.revisions.rend(); ++each) {
    try {
      if (each->made_by && into.expect_injection(*control.cluster()[each->pods.back()].pod,
                                                 {each->made_by, control.cluster().server()}))
        return &*each;
    } catch (const input_error&) {
      return nullptr;
    }
  }
  return nullptr;
}

} // namespace

workload_history::workload_history(const pod_control& control, const spec_ptr& applied, spec_ptr before,
                                   std::span<const pod_id> pods)
  : spec(applied ? applied : before), former(std::move(before)), is_applied(applied != nullptr),
    revisions(group_by_hash(control.cluster(), spec ? spec->revision_label : "", pods)) {
  if (!spec)
    return;
  const auto& cluster = control.cluster();
  for (auto& each : revisions) {
    const auto& facts = cluster[each.pods.front()].facts;
    if (spec->controller == workload_spec::type::deployment)
      each.made_by = control.catalog().spec_of({facts.owner_kind, spec->id.namespace_name, facts.owner_name});
    if (each.made_by)
      each.replicas = std::max(each.replicas, each.made_by->replicas.value_or(0));
  }
  // With no ReplicaSet to tell, the former template has made the revision that its status names, or the
  // youngest.
  const auto is_formers = [&](const revision& each) {
    return each.made_by                      ? each.made_by->identity.is_kept_by(former->identity)
           : former->update_revision.empty() ? &each == &revisions.back()
                                             : each.hash == former->update_revision;
  };
  if (const auto own = former ? std::ranges::find_if(revisions, is_formers) : revisions.end();
      own != revisions.end() && !own->made_by)
    own->made_by = former;
  for (auto each = revisions.rbegin(); each != revisions.rend(); ++each) {
    const bool is_stale = former && former->identity.is_kept_by(spec->identity) && !each->made_by;
    each->is_current = each->made_by ? each->made_by->identity.is_kept_by(spec->identity)
                                     : is_applied && !is_stale && looks_current(cluster, *each, spec);
    if (each->is_current)
      break;
  }
}

std::size_t workload_history::pod_count() const {
  std::size_t count = 0;
  for (const auto& each : revisions)
    count += each.pods.size();
  return count;
}

std::size_t workload_history::replicas() const {
  if (spec && spec->replicas)
    return *spec->replicas;
  return former && former->replicas ? *former->replicas : std::max<std::size_t>(1, pod_count());
}

pod_template workload_history::template_of(const pod_control& control, const revision* older) const {
  pod_template model{older != nullptr && older->made_by ? older->made_by : spec, control.cluster().server()};
  const auto current = std::ranges::find_if(revisions, &revision::is_current);
  if (older != nullptr || current != revisions.end())
    model.set_revision(older != nullptr ? older->hash : current->hash);
  const auto& server = *control.cluster().server();
  if (!is_applied && !revisions.empty() && !server.has_priority_classes() &&
      server.lacks_priority_class(spec->model))
    model.set_priority(control.cluster()[revisions.back().pods.back()].pod->spec.priority);
  with_injection(control, *this, model);
  return model;
}

bool workload_history::has_injected_containers(const pod_control& control) const {
  pod_template model{spec, control.cluster().server()};
  return with_injection(control, *this, model) != nullptr;
}

} // namespace usher::model
