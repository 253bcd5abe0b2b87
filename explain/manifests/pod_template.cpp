#include "usher/explain/manifests/pod_template.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/core.h>

namespace usher::model {

namespace json = boost::json;

namespace {

constexpr std::string_view deployment_revision = "pod-template-hash";
constexpr std::string_view other_revision = "controller-revision-hash";
constexpr std::string_view required = "requiredDuringSchedulingIgnoredDuringExecution";

/// Five digits that are the same on every machine.
std::string digest_of(const json::value& value) {
  std::uint32_t hash = 2'166'136'261;
  for (const char c : json::serialize(value))
    hash = (hash ^ static_cast<unsigned char>(c)) * 16'777'619;
  return fmt::format("{:05x}", hash >> 12);
}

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

} // namespace

pod_template::pod_template(const document& workload, std::shared_ptr<const admission> server)
  : workload_(workload.kept()), server_(std::move(server)),
    name_(workload_.object["metadata"]["name"].required_string()) {
  const auto model = workload_.object["spec"]["template"];
  if (model["spec"]["containers"].items().empty())
    model["spec"]["containers"].fail("is missing; give the workload a pod template with a container");
  decode_labels(model["metadata"]["labels"]);
  revision_ = digest_of(*model.json());
}

workload_manifest pod_template::describe() const {
  const auto spec = workload_.object["spec"];
  const auto labels = decode_labels(spec["template"]["metadata"]["labels"]);
  workload_manifest result{workload_.kind, namespace_of(workload_.object), name_, label_selector::of(labels)};
  if (workload_.kind == "Job") {
    result.selector = label_selector::of({{"job-name", name_}});
  } else if (const auto own = spec["selector"]) {
    result.selector = workload_.kind == "ReplicationController" ? label_selector::of(decode_labels(own))
                                                                : decode_label_selector(own);
    if (!result.selector.matches(labels))
      own.fail("does not match the labels of the template; make them agree");
  }
  return result;
}

std::string pod_template::owner_name() const {
  return workload_.kind == "Deployment" ? name_ + '-' + revision_ : name_;
}

std::string pod_template::name_of(std::size_t number) const {
  return fmt::format("{}-{}", name_, number);
}

void pod_template::take_revision_of(const pod& older) {
  if (const auto* own =
        find_label(older.labels, workload_.kind == "Deployment" ? deployment_revision : other_revision))
    revision_ = *own;
  prototype_ = nullptr;
}

void pod_template::take_priority_of(const pod& older) {
  const auto name = workload_.object["spec"]["template"]["spec"]["priorityClassName"].string();
  if (!name.empty() && !server_->has_priority_class(name))
    priority_ = older.spec.priority;
}

object_ptr pod_template::replica_set() const {
  if (workload_.kind != "Deployment")
    return nullptr;
  auto selector = describe().selector;
  selector.requirements.push_back({std::string{deployment_revision}, selector_operator::in, {revision_}});
  return std::make_shared<const object>(object{
    {resource::replica_sets, namespace_of(workload_.object), owner_name()}, workload{std::move(selector)}});
}

json::value pod_template::pod_named(const std::string& name) const {
  const auto& kind = workload_.kind;
  json::value pod(*workload_.object["spec"]["template"].json(), json::storage_ptr{});
  auto& metadata = mapping_at(pod, "metadata").as_object();
  metadata["name"] = name;
  metadata["namespace"] = namespace_of(workload_.object);
  metadata["uid"] = namespace_of(workload_.object) + '/' + name;
  metadata["ownerReferences"] =
    json::array({json::object{{"apiVersion", kind == "Job"                     ? "batch/v1"
                                             : kind == "ReplicationController" ? "v1"
                                                                               : "apps/v1"},
                              {"kind", kind == "Deployment" ? "ReplicaSet" : kind},
                              {"name", owner_name()},
                              {"uid", workload_.object["metadata"]["uid"].text()},
                              {"controller", true}}});
  auto& labels = mapping_at(pod.at("metadata"), "labels").as_object();
  if (kind == "Deployment")
    labels[deployment_revision] = revision_;
  if (kind == "StatefulSet" || kind == "DaemonSet")
    labels[other_revision] = revision_;
  if (kind == "StatefulSet") {
    labels["statefulset.kubernetes.io/pod-name"] = name;
    labels["apps.kubernetes.io/pod-index"] = name.substr(name.rfind('-') + 1);
  }
  if (priority_)
    pod.at("spec").as_object()["priority"] = *priority_;
  if (kind == "Job")
    for (const auto* key : {"job-name", "batch.kubernetes.io/job-name"})
      labels[key] = name_;
  if (kind == "DaemonSet")
    within("spec.template", [&] { add_daemon_tolerations(pod.at("spec")); });
  return pod;
}

std::vector<object_ptr> pod_template::add_own_claims(json::value& pod, const std::string& name) const {
  std::vector<object_ptr> made;
  for (const auto& model : workload_.object["spec"]["volumeClaimTemplates"].items()) {
    const auto volume_name = model["metadata"]["name"].required_string();
    const auto claim_name = fmt::format("{}-{}", volume_name, name);
    decode_object(model, resource::volume_claims); // So that an error has the right path.
    json::value claim(*model.json(), json::storage_ptr{});
    claim.at("metadata").as_object()["name"] = claim_name;
    claim.at("metadata").as_object()["namespace"] = namespace_of(workload_.object);
    claim.at("metadata").as_object()["uid"] = namespace_of(workload_.object) + '/' + claim_name;
    std::ranges::move(server_->admit_claim(claim), std::back_inserter(made));
    auto& volumes = list_at(pod.at("spec"), "volumes").as_array();
    const auto is_replaced = [&](const json::value& each) {
      return field{each}["name"].text() == volume_name;
    };
    volumes.erase(std::remove_if(volumes.begin(), volumes.end(), is_replaced), volumes.end());
    volumes.push_back({{"name", volume_name}, {"persistentVolumeClaim", {{"claimName", claim_name}}}});
  }
  return made;
}

replica pod_template::admit(json::value pod) const {
  try {
    return server_->admit(std::move(pod), true, true);
  } catch (const input_error& error) {
    throw input_error{fmt::format("spec.template.{}", error.what())};
  }
}

replica pod_template::named(const std::string& name) {
  if (prototype_) {
    auto copy = std::make_shared<pod>(*prototype_);
    copy->name = name;
    copy->uid = copy->full_name();
    return {std::move(copy)};
  }
  auto source = pod_named(name);
  auto claims = add_own_claims(source, name);
  auto made = admit(std::move(source));
  made.objects.insert(made.objects.end(), claims.begin(), claims.end());
  if (workload_.kind != "StatefulSet" && made.objects.empty() && made.pod->whole.json().empty())
    prototype_ = made.pod;
  return made;
}

replica pod_template::for_node(const std::string& name, const std::string& node) {
  auto source = pod_named(name);
  within("spec.template.spec", [&] {
    auto& affinity = mapping_at(mapping_at(source.at("spec"), "affinity"), "nodeAffinity");
    const json::object only{
      {"key", "metadata.name"}, {"operator", "In"}, {"values", json::array({json::value(node)})}};
    const json::value term(json::object{{"matchFields", json::array({json::value(only)})}});
    affinity.as_object()[required] = json::object{{"nodeSelectorTerms", json::array(1, term)}};
  });
  return admit(std::move(source));
}

std::function<replica(std::size_t)> pod_template::further_replicas() const {
  return [own = std::make_shared<pod_template>(*this)](std::size_t number) {
    auto made =
      own->workload_.within([&] { return own->named(fmt::format("{}-more-{}", own->name_, number)); });
    if (auto owner = number == 1 ? own->replica_set() : nullptr) // It has none yet if it has had no pod.
      made.objects.push_back(std::move(owner));
    return made;
  };
}

} // namespace usher::model
