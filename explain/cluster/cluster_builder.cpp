#include "usher/explain/cluster/cluster_builder.hpp"

#include "usher/explain/admission/validation.hpp"
#include "usher/explain/manifests/schema.hpp"
#include "usher/model/decode/decode_groups.hpp"
#include "usher/model/objects/group_membership.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

namespace {

std::optional<resource> watched_kind_of(const document& source) {
  const auto* kind = read_kind_of(source);
  return kind != nullptr ? resource_named(kind->api_version, kind->kind) : std::nullopt;
}

/// Whether its controller has seen to it already.
bool is_running(const document& workload) {
  return workload.is_stored() || workload.object["status"]["observedGeneration"];
}

/// `helm template` also prints the hooks for tests, rollbacks and deletion, which a release does not run.
bool is_left_out_by_helm(const document& source) {
  const auto hooks = source.object["metadata"]["annotations"]["helm.sh/hook"].text();
  return !hooks.empty() && hooks.find("install") == hooks.npos && hooks.find("upgrade") == hooks.npos;
}

decode_options with_defaults(decode_options options) {
  options.apply_defaults = true;
  return options;
}

} // namespace

cluster_builder::cluster_builder(decode_options options, std::string home)
  : server_(std::make_shared<admission>(with_defaults(std::move(options)))), home_(std::move(home)) {}

void cluster_builder::add(const document& source, role as) {
  last_kind_ = {};
  try {
    const auto* kind = read_kind_of(source);
    result_.has_change |= as == role::change;
    if (as == role::change && is_left_out_by_helm(source))
      return;
    if (as == role::state && !reads_snapshot)
      gaps_.note(source);
    if (!server_->options().kinds.custom().empty() && add_custom(source, as) && kind == nullptr)
      return;
    if (kind == nullptr) {
      add_unknown(source, as);
      return;
    }
    if (as == role::change || !source.is_stored())
      warnings_.check_spelling(source);
    const auto metadata = source.object["metadata"];
    const bool lacks_home = kind->is_namespaced && home_ != "default" && metadata["namespace"].text().empty();
    const bool lacks_name = metadata["name"].text().empty() && !metadata["generateName"].text().empty();
    if (!lacks_home && !lacks_name) {
      add_known(source, as);
      return;
    }
    auto completed = source.copy();
    auto& own = mapping_at(completed, "metadata").as_object();
    if (lacks_home)
      own["namespace"] = home_;
    if (lacks_name)
      own["name"] = fmt::format("{}{}", metadata["generateName"].text(), ++made_names_);
    add_known(source.with(std::move(completed)), as);
  } catch (const input_error& error) {
    if (as != role::live)
      throw input_error{source.describe(error.what())};
    salvage(source, error);
  }
}

std::optional<replica_template> cluster_builder::last_template(const replica_fields& fields) {
  const auto& options = server_->options();
  const auto is_last_kind = [&](const declared_kind& kind) { return kind.names.kind == last_kind_; };
  if (last_kind_.empty() || std::ranges::any_of(options.kinds.custom(), is_last_kind))
    return std::nullopt;
  auto found = last_kind_ == "Pod"
                 ? replica_template{pods_.replicas_of_last(fields, places_), options.kept.pod_annotations}
                 : replica_template{nodes_.replicas_of_last(fields), options.kept.node_annotations};
  return found.add_replica ? std::optional{std::move(found)} : std::nullopt;
}

bool cluster_builder::add_custom(const document& source, role as) {
  bool is_custom = false;
  for (const auto& kind : server_->options().kinds.custom()) {
    if (!is_of_kind(source, kind))
      continue;
    is_custom = true;
    if (const auto wanted = kind.names.api_version; source.object["apiVersion"].text(wanted) != wanted)
      warnings_.add(fmt::format("a {} of another version is read as if it were of {}", source.kind, wanted),
                    source);
    auto added = decode_object(source.object, kind, server_->options());
    if (kind.names.is_namespaced && source.object["metadata"]["namespace"].text().empty())
      added.key.namespace_name = home_;
    put(std::make_shared<const object>(std::move(added)), as);
  }
  return is_custom;
}

void cluster_builder::add_unknown(const document& source, role as) {
  const auto& object = source.object;
  if (const auto* meant = meant_kind_of(source))
    object["kind"].fail(fmt::format("{} is not a kind; write {}", quoted(source.kind), meant->kind));
  if (std::ranges::any_of(source.kind, [](unsigned char c) { return c <= ' ' || c > '~'; }))
    object["kind"].fail(
      fmt::format("{} is not a kind; use only ASCII letters and digits", quoted(source.kind)));
  if (const auto* meant = kind_with_other_version(source))
    object["apiVersion"].fail(fmt::format("{} has no {}; write {}", quoted(object["apiVersion"].text()),
                                          source.kind, meant->api_version));
  for (const auto& custom : server_->options().kinds.custom())
    if (may_misspell(source, custom))
      warnings_.add(fmt::format("no plugin reads a {}; did you mean {}?", source.kind, custom.names.kind),
                    source);
  if (const auto kind = pod_groups_defined_by(source))
    put(served_marker(*kind), as);
  if (as == role::change &&
      (source.kind == "ConfigMap" || source.kind == "Secret" || source.kind == "ServiceAccount"))
    validate_metadata(source);
  if (as != role::change && source.is_stored())
    return;
  if (!has_unmodelled_pods(source))
    warnings_.check_unknown_kind(source);
  else
    set_for(as).unmodelled.push_back(
      {source.kind, object["metadata"]["namespace"].string(home_),
       object["metadata"]["name"].string(object["metadata"]["generateName"].text())});
}

void cluster_builder::add_known(const document& source, role as) {
  if (as == role::change) {
    validate_metadata(source);
    warnings_.check_version(source);
  }
  if (source.kind == "Pod") {
    add_pod(source, as);
  } else if (source.kind == "Node") {
    last_kind_ = "Node";
    nodes_.add(source, as, server_->options().kept);
  } else {
    server_->learn(source, as != role::change);
    if (const auto watched = watched_kind_of(source))
      add_object(source, *watched, as);
    if (is_workload_kind(source.kind))
      add_workload(source, as);
    if (source.kind == "ResourceQuota")
      set_for(as).quotas.push_back(decode_quota(source.object));
    if (source.kind == "HorizontalPodAutoscaler")
      set_for(as).autoscalers.push_back(decode_autoscaler(source.object));
    if (source.kind == "LimitRange" && pods_.has_written_in(namespace_of(source.object)))
      warnings_.add("a LimitRange gives its defaults only to the Pods after it", source);
  }
}

void cluster_builder::add_pod(const document& source, role as) {
  last_kind_ = "Pod";
  if (const auto added = pods_.add(source, as, places_++, keeps_details); added->finished && group_of(*added))
    put(std::make_shared<const object>(decode_finished_pod(source.object, server_->options())), as);
}

void cluster_builder::add_object(const document& source, resource kind, role as) {
  auto added =
    std::make_shared<const object>(decode_object(source.object, declare(kind), server_->options()));
  if (kind == resource::pod_groups && !server_->options().reads_scheduling_group)
    warnings_.add(
      "a PodGroup of scheduling.k8s.io has no effect without --feature-gates=GenericWorkload=true", source);
  if (is_pod_group(kind))
    warnings_.check_group_annotations(source);
  if (kind == resource::queues)
    put(served_marker(resource::volcano_groups), as);
  if (kind == resource::device_taint_rules)
    warnings_.check_taint_rule(source, server_->options().kinds.find(kind) != nullptr);
  if (kind == resource::disruption_budgets) {
    auto& spec = set_for(as).budgets.emplace_back(decode_budget_spec(source.object));
    if (as == role::change)
      spec.allowed.reset();
    else if (!judges_change && !plans_moves && !source.object["status"]["disruptionsAllowed"])
      warnings_.add("a PodDisruptionBudget with no status.disruptionsAllowed allows none", source);
  }
  if (kind == resource::volume_claims && !source.is_stored())
    claims_to_admit_.emplace_back(source.kept(), as);
  if (kind == resource::pod_groups && !source.object["spec"]["priority"] && !source.is_stored() &&
      added->as<pod_group>().is_beta_or_later())
    groups_to_admit_.emplace_back(source.kept(), as);
  else if (kind != resource::volume_claims || as != role::change || source.is_stored())
    put(std::move(added), as);
}

void cluster_builder::add_workload(const document& source, role as) {
  if (plans_moves && as != role::change)
    owners_.add(source);
  const bool is_stored = as == role::live || (as == role::state && is_running(source));
  const auto parent = parent_of(source);
  const bool is_part = parent && is_workload_kind(parent->kind) && parent->kind != "CronJob";
  const bool is_only_selector = !source.object["spec"]["template"] && resource_named("", source.kind);
  if (is_stored)
    catalog_->add(source.with(judges_change ? stored_part_of(source, name_set::all(), !reads_snapshot)
                                            : scheduling_part_of(source, name_set::all())));
  if (is_part || is_only_selector || as == role::live)
    return;
  if (is_stored) {
    if (source.kind == "Deployment" && source.object["spec"]["replicas"].integer(1) > 0)
      gaps_.expect_pods(workload_name::of(source));
    if (result_.stored.pods.empty() && source.kind != "CronJob")
      running_.insert_or_assign(workload_name::of(source), places_++);
    return;
  }
  validate_metadata(source);
  for (const auto& each : pod_templates_in(source))
    validate_pod(each);
  auto& set = set_for(as);
  if (has_own_pod_group(source))
    warnings_.add("a Job's spec.scheduling is not played; write out its PodGroup, and name that in the "
                  "template's schedulingGroup",
                  source);
  if (has_unmodelled_pods(source)) {
    set.unmodelled.push_back(workload_name::of(source));
    return;
  }
  const auto [entry, is_new] = workloads_.try_emplace({as, workload_name::of(source)}, set.workloads.size());
  manifest_set::workload added{source.kept(), places_++};
  is_new ? set.workloads.push_back(std::move(added)) : void(set.workloads[entry->second] = std::move(added));
}

void cluster_builder::salvage(const document& source, const input_error& problem) {
  warnings_.add(source.describe(problem.what()));
  if (source.kind == "Pod")
    pods_.salvage(source, problem, places_++);
  else if (const auto kind = watched_kind_of(source); kind && kind != resource::nodes)
    if (auto saved = salvage_object(source.object, *kind, problem.what()))
      put(std::make_shared<const object>(std::move(*saved)), role::live);
}

/// A later one replaces an earlier one, as when both are applied.
void cluster_builder::put(object_ptr added, role as) {
  if (as == role::change) {
    result_.applied.objects.push_back(std::move(added));
    return;
  }
  auto& all = result_.stored.objects;
  const auto [entry, is_new] = objects_.try_emplace(added->key, all.size());
  (is_new ? all.emplace_back() : all[entry->second]) = std::move(added);
}

void cluster_builder::imply_namespaces() {
  std::set<std::string_view> names;
  names.insert(pods_.namespaces().begin(), pods_.namespaces().end());
  for (const auto& each : result_.applied.pods)
    names.insert(each.pod->namespace_name);
  for (const auto& [workload, position] : workloads_)
    names.insert(workload.second.namespace_name);
  const auto stored = catalog_->names();
  for (const auto& each : stored)
    names.insert(each.namespace_name);
  const bool has_all = objects_.contains({resource::namespaces, "", "kube-system"});
  std::set<std::string_view> applied;
  for (const auto& each : result_.applied.objects)
    if (each->key.kind == resource::namespaces)
      applied.insert(each->key.name);
  for (const auto name : names) {
    object_key key{resource::namespaces, "", std::string{name}};
    if (objects_.contains(key))
      continue;
    if (has_all && result_.has_change && !applied.contains(name))
      warnings_.add(
        fmt::format("the cluster has no namespace {}, so it has to be created first", quoted(name)));
    put(std::make_shared<const object>(
          object{std::move(key), namespace_labels{{{std::string{namespace_name_label}, std::string{name}}}}}),
        role::state);
  }
}

void cluster_builder::keep_owners() {
  const auto with_pods = owners_.finish(result_);
  std::erase_if(result_.written.workloads, [&](const manifest_set::workload& each) {
    if (!with_pods.contains(workload_name::of(each.source)))
      return false;
    catalog_->add(each.source.with(scheduling_part_of(each.source, name_set::all())));
    return true;
  });
}

cluster_input cluster_builder::finish() {
  result_.catalog = catalog_;
  result_.server = server_;
  for (const auto& [claim, as] : claims_to_admit_)
    put(server_->admit_claim(claim.copy()), as);
  for (const auto& [group, as] : groups_to_admit_)
    put(group.within([&, &source = group] { return server_->admit_group(source.object); }), as);
  pods_.finish();
  std::erase_if(result_.written.objects,
                [&](const object_ptr& claim) { return objects_.contains(claim->key); });
  for (const auto& claim : result_.written.objects)
    put(claim, role::state);
  for (const auto& [name, place] : running_)
    if (result_.stored.pods.empty() && !workloads_.contains({role::state, name}) &&
        !workloads_.contains({role::change, name}) && !catalog_->specs_of(name).empty())
      result_.written.workloads.push_back({*catalog_->find(name), place});
  if (plans_moves)
    keep_owners();
  imply_namespaces();
  for (const auto* set : {&result_.written, &result_.applied})
    warnings_.check_workloads(result_, *set, reads_snapshot);
  warnings_.check_gang_labels(result_);
  for (auto& each : gaps_.caveats(result_, judges_change))
    warnings_.add(std::move(each));
  result_.caveats = warnings_.take();
  return std::move(result_);
}

} // namespace usher::model
