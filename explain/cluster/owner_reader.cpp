#include "usher/explain/cluster/owner_reader.hpp"

#include "usher/explain/manifests/schema.hpp"

#include <boost/json/value.hpp>

namespace usher::model {

bool owner_reader::reads(std::string_view kind) {
  return kind == "ReplicaSet" || kind == "Deployment" || kind == "StatefulSet" || kind == "Job" ||
         kind == "ReplicationController";
}

void owner_reader::add(const document& source) {
  if (!reads(source.kind))
    return;
  const auto spec = source.object["spec"];
  auto& added = all_[workload_name::of(source)] = {plugins::pod_owner::decode(source.object, source.kind)};
  added.is_paused = spec["paused"].boolean();
  if (added.owner.model && (source.kind == "ReplicaSet" || source.kind == "Deployment"))
    added.template_hash =
      std::hash<boost::json::value>{}(scheduling_part_of_template(spec["template"]).at("spec"));
}

std::set<workload_name> owner_reader::finish(cluster_input& input) {
  std::set<workload_name> with_pods;
  for (const auto& each : input.stored.pods)
    if (!each.facts.owner_kind.empty() && !each.pod->finished)
      with_pods.insert({each.facts.owner_kind, each.pod->namespace_name, each.facts.owner_name});
  constexpr std::string_view prefix = "Deployment ";
  for (const auto& name : std::set{with_pods}) {
    const auto own = all_.find(name);
    const auto above = own == all_.end() ? name.name.substr(0, name.name.rfind('-'))
                       : own->second.owner.parent.starts_with(prefix)
                         ? own->second.owner.parent.substr(prefix.size())
                         : "";
    const auto deployment = all_.find({"Deployment", name.namespace_name, above});
    if (name.kind != "ReplicaSet" || deployment == all_.end())
      continue;
    with_pods.insert(deployment->first);
    if (own == all_.end())
      (all_[name] = deployment->second).owner.parent = std::string{prefix} + above;
    else if (!own->second.owner.model)
      own->second.owner.model = deployment->second.owner.model;
    else if (deployment->second.owner.model && own->second.template_hash != deployment->second.template_hash)
      own->second.owner.is_updating = !deployment->second.is_paused;
  }
  for (const auto& [name, each] : all_)
    input.owners.push_back(plugins::make_owner(name.kind, name.namespace_name, name.name, each.owner));
  return with_pods;
}

} // namespace usher::model
