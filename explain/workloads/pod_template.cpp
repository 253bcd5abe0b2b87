#include "usher/explain/workloads/pod_template.hpp"

#include "usher/explain/sandbox/node_copy.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

namespace json = boost::json;

namespace {

constexpr std::string_view required = "requiredDuringSchedulingIgnoredDuringExecution";

void add_daemon_tolerations(json::value& spec) {
  const auto add = [&](std::string_view cause, const char* effect) {
    const json::value added{
      {"key", fmt::format("node.kubernetes.io/{}", cause)}, {"operator", "Exists"}, {"effect", effect}};
    if (auto& own = list_at(spec, "tolerations").as_array(); std::ranges::count(own, added) == 0)
      own.push_back(added);
  };
  for (const auto* cause : {"not-ready", "unreachable"})
    add(cause, "NoExecute");
  for (const auto* cause : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"})
    add(cause, "NoSchedule");
  if (field{spec, "spec"}["hostNetwork"].boolean())
    add("network-unavailable", "NoSchedule");
}

json::value expression(std::string_view key, const char* op, std::optional<std::string_view> value = {}) {
  json::object result{{"key", key}, {"operator", op}};
  if (value)
    result["values"].emplace_array().emplace_back(*value);
  return result;
}

/// It goes where its own group is, and where no other is.
void add_exclusive_terms(json::value& pod, const workload_spec& workload) {
  const auto key = workload.group_label;
  const auto group = field{pod}["metadata"]["labels"][key].string();
  const auto add = [&](const char* side, const json::array& expressions) {
    list_at(mapping_at(mapping_at(pod.at("spec"), "affinity"), side), required)
      .as_array()
      .push_back(json::object{{"topologyKey", workload.exclusive_topology},
                              {"namespaceSelector", json::object{}},
                              {"labelSelector", json::object{{"matchExpressions", expressions}}}});
  };
  add("podAffinity", json::array(1, expression(key, "In", group)));
  add("podAntiAffinity", json::array{expression(key, "Exists"), expression(key, "NotIn", group)});
}

} // namespace

pod_template::pod_template(spec_ptr workload, std::shared_ptr<const admission> server)
  : workload_(std::move(workload)), server_(std::move(server)) {
  const auto& identity = workload_->identity;
  revision_ = fmt::format("{:08x}", identity.placement * 31 + identity.whole.value_or(0) + identity.restart);
}

std::string pod_template::owner_name() const {
  const auto& own = workload_->id.name;
  return workload_->controller == workload_spec::type::deployment ? own + '-' + revision_ : own;
}

void pod_template::set_revision(std::string revision) {
  revision_ = std::move(revision);
  prototype_.reset();
}

bool pod_template::expect_injection(const pod& older, const pod_template& former) {
  const auto plain = former.in_place_of(older).pod;
  if (older.spec.images.size() <= plain->spec.images.size())
    return false;
  injected_ = {};
  older.spec.uses.request.for_each([&](std::string_view resource, std::int64_t amount) {
    if (const auto more = amount - plain->spec.uses.request[resource]; more > 0)
      injected_.add(resource, more);
  });
  prototype_.reset();
  return true;
}

object_ptr pod_template::replica_set() const {
  if (workload_->controller != workload_spec::type::deployment)
    return nullptr;
  auto selector = workload_->selector;
  selector.requirements.push_back(
    {std::string{workload_->revision_label}, selector_operator::in, {revision_}});
  return std::make_shared<const object>(
    object{{resource::replica_sets, workload_->id.namespace_name, owner_name()},
           model::workload{std::move(selector)}});
}

void pod_template::add_labels(json::value& pod, const std::string& name, std::size_t index) const {
  const auto& own = *workload_;
  auto& labels = mapping_at(pod.at("metadata"), "labels").as_object();
  for (const auto& [key, value] : own.added_labels)
    labels[key] = value;
  if (!own.revision_label.empty() && !revision_.empty())
    labels[own.revision_label] = revision_;
  if (!own.index_label.empty())
    labels[own.index_label] = std::to_string(index);
  if (own.is_group_leader)
    labels[own.group_label] = own.id.namespace_name + '.' + name;
  if (own.id.kind == "StatefulSet")
    labels["statefulset.kubernetes.io/pod-name"] = name;
  if (own.id.kind != "Job" || own.job.has_manual_selector)
    return;
  for (const std::string prefix : {"", "batch.kubernetes.io/"}) {
    labels[prefix + "job-name"] = own.id.name;
    labels.emplace(prefix + "controller-uid", own.id.namespace_name + '.' + own.id.name);
  }
}

json::value pod_template::pod_named(const std::string& name, std::size_t index) const {
  const auto& id = workload_->id;
  auto pod = copy_of(workload_->model);
  auto& metadata = mapping_at(pod, "metadata").as_object();
  metadata["name"] = name;
  metadata["namespace"] = id.namespace_name;
  metadata["uid"] = id.namespace_name + '/' + name;
  const bool has_replica_set = workload_->controller == workload_spec::type::deployment;
  metadata["ownerReferences"] =
    json::array(1, json::object{{"apiVersion", id.kind == "Job"                     ? "batch/v1"
                                               : id.kind == "ReplicationController" ? "v1"
                                                                                    : "apps/v1"},
                                {"kind", has_replica_set ? "ReplicaSet" : id.kind},
                                {"name", owner_name()},
                                {"uid", workload_->source.object["metadata"]["uid"].text()},
                                {"controller", true}});
  add_labels(pod, name, index);
  if (priority_)
    pod.at("spec").as_object()["priority"] = *priority_;
  within(workload_->model.path(), [&] {
    if (id.kind == "DaemonSet")
      add_daemon_tolerations(pod.at("spec"));
    if (!workload_->exclusive_topology.empty())
      add_exclusive_terms(pod, *workload_);
  });
  return pod;
}

std::vector<object_ptr> pod_template::add_own_claims(json::value& pod, const std::string& name) const {
  const auto& home = workload_->id.namespace_name;
  std::vector<object_ptr> made;
  for (const auto& model : workload_->claim_templates) {
    const auto volume_name = model["metadata"]["name"].required_string();
    const auto claim_name = fmt::format("{}-{}", volume_name, name);
    decode_object(model, resource::volume_claims); // So that an error has the right path.
    auto claim = copy_of(model);
    claim.at("metadata").as_object()["name"] = claim_name;
    claim.at("metadata").as_object()["namespace"] = home;
    claim.at("metadata").as_object()["uid"] = fmt::format("{}/{}", home, claim_name);
    made.push_back(server_->admit_claim(claim));
    auto& volumes = list_at(pod.at("spec"), "volumes").as_array();
    const auto is_replaced = [&](const json::value& each) {
      return field{each}["name"].text() == volume_name;
    };
    volumes.erase(std::remove_if(volumes.begin(), volumes.end(), is_replaced), volumes.end());
    volumes.push_back({{"name", volume_name}, {"persistentVolumeClaim", {{"claimName", claim_name}}}});
  }
  return made;
}

new_pod pod_template::admit(json::value pod) const {
  try {
    auto made = server_->admit(std::move(pod), true, true);
    if (injected_ != resource_list{}) {
      auto larger = std::make_shared<model::pod>(*made.pod);
      larger->spec.uses.request += injected_;
      larger->spec.scored_request += injected_;
      larger->spec.uses.padded.cpu += injected_.cpu;
      larger->spec.uses.padded.memory += injected_.memory;
      made.pod = std::move(larger);
    }
    return made;
  } catch (const input_error& error) {
    throw input_error{fmt::format("{}.{}", workload_->model.path(), error.what())};
  }
}

new_pod pod_template::named(const std::string& name, std::size_t index) {
  if (prototype_) {
    auto copy = std::make_shared<pod>(*prototype_->pod);
    copy->name = name;
    copy->uid = copy->full_name();
    return {std::move(copy), prototype_->facts, {}, prototype_->refused};
  }
  return workload_->source.within([&] {
    auto source = pod_named(name, index);
    const auto claims = add_own_claims(source, name);
    auto made = admit(std::move(source));
    made.claims.insert(made.claims.end(), claims.begin(), claims.end());
    if (workload_->index_label.empty() && made.claims.empty() && made.pod->whole.json().empty())
      prototype_ = made;
    return made;
  });
}

new_pod pod_template::for_node(const std::string& name, const std::string& node) {
  if (prototype_) {
    auto made = named(name);
    auto pinned = std::make_shared<pod>(*made.pod);
    explain::pin_to(*pinned, node);
    made.pod = std::move(pinned);
    return made;
  }
  return workload_->source.within([&] {
    auto source = pod_named(name, 0);
    within(workload_->model.path() + ".spec", [&] {
      auto& affinity = mapping_at(mapping_at(source.at("spec"), "affinity"), "nodeAffinity");
      const json::object term{{"matchFields", json::array(1, expression("metadata.name", "In", node))}};
      affinity.as_object()[required] = json::object{{"nodeSelectorTerms", json::array(1, term)}};
    });
    return admit(std::move(source));
  });
}

new_pod pod_template::in_place_of(const pod& older) const {
  auto twin = *this;
  const auto* revision = find_label(older.labels, workload_->revision_label);
  twin.set_revision(revision != nullptr ? *revision : "");
  if (workload_->controller == workload_spec::type::daemon_set)
    return twin.for_node(older.name, node_of_daemon(older));
  const auto* index = find_label(older.labels, workload_->index_label);
  return twin.named(older.name, ordinal_in(index != nullptr ? '-' + *index : older.name).value_or(0));
}

std::string node_of_daemon(const pod& daemon) {
  const auto named = daemon.spec.affinity.named_nodes();
  return daemon.node_name.empty() && named && !named->empty() ? named->front() : daemon.node_name;
}

bool daemon_runs_on(const pod& unpinned, const node& host, bool is_there) {
  const auto& wants = unpinned.spec;
  const auto keeps_it_off = [&](const taint& mark) {
    return (mark.effect == taint_effect::no_execute ||
            (!is_there && mark.effect == taint_effect::no_schedule)) &&
           !tolerates(wants.tolerations, mark);
  };
  return has_labels(host.labels, wants.node_selector) && wants.affinity.allows(host) &&
         std::ranges::none_of(host.taints, keeps_it_off) &&
         (unpinned.node_name.empty() || unpinned.node_name == host.name);
}

std::optional<std::size_t> ordinal_in(std::string_view name) {
  const auto hyphen = name.rfind('-');
  const auto number = hyphen == name.npos ? std::nullopt : parse_integer(name.substr(hyphen + 1));
  return number ? std::optional{static_cast<std::size_t>(*number)} : std::nullopt;
}

bool are_placed_alike(const pod& older, const pod& fresh) {
  const auto chosen = [](const interned_list<toleration>& tolerations) {
    auto all = tolerations.copy();
    std::erase_if(all, [](const toleration& each) { return each.key.starts_with("node.kubernetes.io/"); });
    return all;
  };
  auto own = older.spec;
  if (chosen(own.tolerations) == chosen(fresh.spec.tolerations))
    own.tolerations = fresh.spec.tolerations;
  own.gates = fresh.spec.gates;
  own.may_preempt = fresh.spec.may_preempt;
  own.controller = fresh.spec.controller;
  own.scored_request = fresh.spec.scored_request;
  own.volume_claims = fresh.spec.volume_claims;
  own.resource_claims = fresh.spec.resource_claims;
  auto& rare = own.rare.edit();
  rare.extended_requests = fresh.spec.rare->extended_requests;
  rare.pod_group = fresh.spec.rare->pod_group;
  rare.deadline_seconds = fresh.spec.rare->deadline_seconds;
  rare.job = fresh.spec.rare->job;
  rare.names_workload = fresh.spec.rare->names_workload;
  return own == fresh.spec && has_labels(older.labels, fresh.labels) &&
         std::ranges::is_permutation(older.spec.volume_claims, fresh.spec.volume_claims) &&
         older.spec.resource_claims.size() == fresh.spec.resource_claims.size();
}

} // namespace usher::model
