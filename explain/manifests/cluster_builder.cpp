#include "usher/explain/manifests/cluster_builder.hpp"

#include "usher/explain/manifests/claim_controllers.hpp"
#include "usher/explain/manifests/controllers.hpp"
#include "usher/explain/manifests/schema.hpp"
#include "usher/model/decode/decode_groups.hpp"
#include "usher/model/objects/group_membership.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

namespace {

constexpr std::size_t most_misspellings = 20;

std::optional<resource> watched_kind_of(const document& source) {
  const auto* kind = read_kind_of(source);
  return kind != nullptr ? resource_named(kind->api_version, kind->kind) : std::nullopt;
}

} // namespace

cluster_builder::cluster_builder(decode_options options, std::string home) : home_(std::move(home)) {
  options.apply_defaults = true;
  server_ = std::make_shared<admission>(std::move(options));
}

void cluster_builder::add(const document& source, role as) {
  try {
    const auto* kind = read_kind_of(source);
    if (!server_->options().kinds.custom().empty() && add_custom(source) && kind == nullptr)
      return;
    if (kind == nullptr) {
      if (const auto* meant = meant_kind_of(source))
        source.object["kind"].fail(
          fmt::format("{} is not a kind; write {}", quoted(source.kind), meant->kind));
      if (const auto* meant = kind_with_other_version(source))
        source.object["apiVersion"].fail(fmt::format("{} has no {}; write {}",
                                                     quoted(source.object["apiVersion"].text()), source.kind,
                                                     meant->api_version));
      for (const auto& custom : server_->options().kinds.custom())
        if (may_misspell(source, custom))
          warn(fmt::format("no plugin reads a {}; did you mean {}?", source.kind, custom.names.kind), source);
      if (source.kind == "CronJob" && (as == role::change || !source.is_stored()))
        warn("a CronJob starts no Job here", source);
      if (defines_pod_groups(source))
        put(coscheduling_marker());
      return;
    }
    if (as == role::change || !source.is_stored())
      check_spelling(source);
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

bool cluster_builder::add_custom(const document& source) {
  bool is_custom = false;
  for (const auto& kind : server_->options().kinds.custom()) {
    if (!is_of_kind(source, kind))
      continue;
    is_custom = true;
    if (const auto wanted = kind.names.api_version; source.object["apiVersion"].text(wanted) != wanted)
      warn(fmt::format("a {} of another version is read as if it were of {}", source.kind, wanted), source);
    auto added = decode_object(source.object, kind, server_->options());
    if (kind.names.is_namespaced && source.object["metadata"]["namespace"].text().empty())
      added.key.namespace_name = home_;
    put(std::make_shared<const object>(std::move(added)));
  }
  return is_custom;
}

void cluster_builder::add_known(const document& source, role as) {
  if (source.kind == "Pod") {
    add_pod(source, as);
  } else if (source.kind == "Node") {
    add_node(source, as);
  } else {
    server_->learn(source);
    if (const auto watched = watched_kind_of(source))
      add_object(source, *watched, as);
    if (is_workload_kind(source.kind))
      workloads_.add(source, as, result_.pods.size());
    if (source.kind == "LimitRange" && namespaces_with_new_pods_.contains(namespace_of(source.object)))
      warn("a LimitRange gives its defaults only to the Pods after it", source);
  }
}

void cluster_builder::add_node(const document& source, role as) {
  auto added = std::make_shared<const node>(decode_node(source.object, server_->options().kept));
  const auto [entry, is_new] = nodes_.try_emplace(added->name, result_.nodes.size());
  if (!is_new && as != role::change)
    throw input_error{"appears twice; keep one of the two"};
  if (!source.is_stored() && added->allocatable.pods == 0)
    warn("a Node with no pods in status.allocatable or status.capacity takes none", source);
  (is_new ? result_.nodes.emplace_back() : result_.nodes[entry->second]) = std::move(added);
}

void cluster_builder::add_pod(const document& source, role as) {
  const auto& object = source.object;
  auto added = std::make_shared<pod>(decode_pod(object, server_->options()));
  if (added->awaits_node() && added->spec.images.empty())
    object["spec"]["containers"].fail("is missing; give the pod a container");
  const bool is_new = !source.is_stored();
  if (is_new) {
    admission::add_default_tolerations(*added);
    namespaces_with_new_pods_.insert(added->namespace_name);
  }
  if (as == role::change && is_new && !added->node_name.empty())
    warn(named_node_caveat, source);
  if (added->finished && group_of(*added))
    put(std::make_shared<const model::object>(decode_finished_pod(object, server_->options())));
  else if (object_key earlier{resource::finished_members, added->namespace_name, added->name};
           as == role::change && objects_.contains(earlier)) // It is run again, and its end no longer counts.
    put(std::make_shared<const model::object>(model::object{std::move(earlier), finished_member{}}));
  const auto position = put(std::move(added), {owner_of(object), as == role::change}, as);
  workloads_.add_pod(object, *result_.pods[position], position);
  // Admission always sets a priority, so a stored pod that has one has been through it.
  const bool has_priority = static_cast<bool>(object["spec"]["priority"]);
  if (as == role::change || ((is_new || !has_priority) && server_->has_more_for(object)))
    pods_to_admit_.push_back({source.kept(), as, position});
  else if (!has_priority)
    without_priority_.push_back(position);
}

void cluster_builder::add_object(const document& source, resource kind, role as) {
  auto added = std::make_shared<const object>(decode_object(source.object, kind, server_->options().kept));
  const bool is_budget = kind == resource::disruption_budgets;
  // Applying these again leaves them bound, allocated or counted as they are.
  if (as == role::change && (is_amended(kind) || is_budget) && objects_.contains(added->key))
    return;
  if (kind == resource::pod_groups && !server_->options().reads_scheduling_group)
    warn("a PodGroup of scheduling.k8s.io has no effect without --feature-gates=GenericWorkload=true",
         source);
  if (is_budget && !source.object["status"]["disruptionsAllowed"])
    warn("a PodDisruptionBudget with no status.disruptionsAllowed allows none", source);
  if (kind == resource::volume_claims && !source.is_stored())
    claims_to_admit_.push_back({source.kept(), as});
  put(std::move(added));
}

void cluster_builder::salvage(const document& source, const input_error& problem) {
  warn(source.describe(problem.what()));
  if (source.kind == "Pod")
    put(std::make_shared<const pod>(salvage_pod(source.object, server_->options(), nullptr, problem.what())),
        {owner_of(source.object)}, role::change);
  else if (const auto kind = watched_kind_of(source); kind && kind != resource::nodes)
    if (auto saved = salvage_object(source.object, *kind, problem.what()))
      put(std::make_shared<const object>(std::move(*saved)));
}

void cluster_builder::check_spelling(const document& source) {
  if (misspellings_.size() >= most_misspellings)
    return;
  for (const auto& found : misspellings_in(source))
    if (misspellings_.size() < most_misspellings && misspellings_.insert(source.kind + found).second)
      warn(source.describe(found));
}

void cluster_builder::warn(std::string caveat) {
  result_.caveats.push_back(std::move(caveat));
}

void cluster_builder::warn(std::string_view caveat, const document& example) {
  if (std::ranges::none_of(result_.caveats, [&](const auto& line) { return line.starts_with(caveat); }))
    warn(fmt::format("{}; see {}", caveat, example.title()));
}

std::size_t cluster_builder::put(pod_ptr added, pod_origin origin, role as) {
  const auto [entry, is_new] = pods_.try_emplace(added->full_name(), result_.pods.size());
  if (!is_new && as != role::change)
    throw input_error{"appears twice; keep one of the two"};
  if (!is_new) {
    uids_.erase(replaced_.emplace_back(std::exchange(result_.pods[entry->second], nullptr))->uid);
    entry->second = result_.pods.size();
  }
  if (!uids_.insert(added->uid).second)
    throw input_error{"metadata.uid: is that of another pod; remove it"};
  result_.pods.push_back(std::move(added));
  result_.origins.push_back(origin);
  return entry->second;
}

/// A later one replaces an earlier one, as when both are applied.
void cluster_builder::put(object_ptr added) {
  const auto [entry, is_new] = objects_.try_emplace(added->key, result_.objects.size());
  (is_new ? result_.objects.emplace_back() : result_.objects[entry->second]) = std::move(added);
}

void cluster_builder::put_if_new(std::vector<object_ptr> added) {
  bool follows_old_claim = false; // Then the volume is not needed either.
  for (auto& each : added) {
    if (each->key.kind != resource::volumes)
      follows_old_claim = each->controller_uid.empty() && objects_.contains(each->key);
    if (!follows_old_claim)
      put(std::move(each));
  }
}

void cluster_builder::admit_postponed() {
  for (const auto& claim : claims_to_admit_) {
    const auto source = claim.source.copy();
    auto made = server_->admit_claim(source, false);
    if (claim.as == role::change) {
      made = bind_to_free_volume(*made.front(), result_.objects);
      made = made.empty() ? server_->admit_claim(source) : made;
    }
    for (auto& each : made)
      put(std::move(each));
  }
  for (const auto& each : pods_to_admit_) {
    const auto& source = each.source;
    if (!result_.pods[each.position])
      continue;
    if (server_->lacks_runtime_class(source.object))
      warn(unknown_runtime_caveat, source);
    auto [admitted, claims] = source.within(
      [&] { return server_->admit(source.copy(), !source.is_stored(), each.as == role::change); });
    result_.pods[each.position] = std::move(admitted);
    put_if_new(std::move(claims));
  }
  for (const auto position : without_priority_)
    if (auto& plain = result_.pods[position])
      if (auto changed = server_->with_default_priority(*plain))
        plain = std::move(changed);
}

void cluster_builder::warn_of_idle_labels() {
  const auto is_group = [](const object_ptr& each) {
    return each->key.kind == resource::coscheduling_groups;
  };
  const auto labelled = std::ranges::find_if(result_.pods, [](const pod_ptr& each) {
    return each->awaits_node() && find_label(each->labels, pod_group_label) != nullptr;
  });
  if (labelled != result_.pods.end() && std::ranges::none_of(result_.objects, is_group))
    warn(fmt::format("with no PodGroup of its API, the label {} makes no gang; see Pod {}", pod_group_label,
                     quoted((*labelled)->name)));
}

manifests cluster_builder::finish() {
  admit_postponed();
  const auto put_objects = [this](std::vector<object_ptr> added) { put_if_new(std::move(added)); };
  const auto tell = [this](std::string_view caveat, const document& example) { warn(caveat, example); };
  std::ranges::move(workloads_.expand({result_, pods_, put_objects, tell}, server_),
                    std::back_inserter(replaced_));
  workloads_.arrange_pods(result_);
  release_devices(replaced_, result_.objects);
  const auto imply = [&](const std::string& name) {
    if (object_key key{resource::namespaces, "", name}; !objects_.contains(key))
      put(std::make_shared<const object>(
        object{std::move(key), namespace_labels{{{std::string{namespace_name_label}, name}}}}));
  };
  for (const auto& each : result_.pods)
    imply(each->namespace_name);
  warn_of_idle_labels();
  return std::move(result_);
}

} // namespace usher::model
