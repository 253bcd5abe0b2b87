#include "usher/explain/manifests/admission.hpp"

#include "usher/model/decode/decode_storage.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

namespace json = boost::json;

namespace {

/// Adds the amounts whose names are not there yet.
void fill(json::value& amounts, const field& defaults) {
  for (const auto& [name, amount] : defaults.members())
    if (amount)
      amounts.as_object().emplace(name, *amount.json());
}

json::value owned_by(const field& pod, std::string name, const field& annotations) {
  json::value metadata{{"name", name},
                       {"namespace", namespace_of(pod)},
                       {"uid", namespace_of(pod) + '/' + name},
                       {"ownerReferences", json::array({json::object{{"uid", pod["metadata"]["uid"].text()},
                                                                     {"controller", true}}})}};
  if (annotations)
    metadata.as_object()["annotations"] = *annotations.json();
  return metadata;
}

json::value copy_of(const field& source) {
  return source ? json::value(*source.json(), json::storage_ptr{}) : json::object{};
}

} // namespace

std::string namespace_of(const field& object) {
  const auto own = object["metadata"]["namespace"].text();
  return std::string{own.empty() ? "default" : own};
}

json::value& mapping_at(json::value& parent, std::string_view key) {
  auto& member = parent.as_object()[key];
  field{member, key}.members();
  return member.is_null() ? member = json::object{} : member;
}

json::value& list_at(json::value& parent, std::string_view key) {
  auto& member = parent.as_object()[key];
  field{member, key}.items();
  return member.is_null() ? member = json::array{} : member;
}

void admission::learn(const document& source) {
  const auto& object = source.object;
  const auto name = object["metadata"]["name"].required_string();
  if (source.kind == "PriorityClass") {
    const auto& added = priorities_[name] = {object["value"].integer_in(INT32_MIN, INT32_MAX),
                                             decode_may_preempt(object["preemptionPolicy"])};
    if (object["globalDefault"].boolean() && (!default_priority_ || added.value < default_priority_->value))
      default_priority_ = added;
  } else if (source.kind == "RuntimeClass") {
    // Its faults are reported here, and not at a pod.
    decode_labels(object["scheduling"]["nodeSelector"]);
    for (const auto& each : object["scheduling"]["tolerations"].items())
      decode_toleration(each, options_);
    for (const auto& [resource, amount] : object["overhead"]["podFixed"].members())
      amount.amount();
    runtimes_.insert_or_assign(name, source.kept());
  } else if (source.kind == "LimitRange") {
    for (const auto& limit : object["spec"]["limits"].items())
      for (const auto* key : {"default", "defaultRequest", "min", "max"})
        for (const auto& [resource, amount] : limit[key].members())
          amount.amount();
    limit_ranges_[namespace_of(object)].insert_or_assign(name, source.kept());
  } else if (source.kind == "ResourceClaimTemplate") {
    claim_templates_.insert_or_assign(namespace_of(object) + '/' + name, source.kept());
  } else if (source.kind == "StorageClass") {
    learn_storage_class(object);
  }
}

void admission::learn_storage_class(const field& source) {
  const auto metadata = source["metadata"];
  const auto name = metadata["name"].string();
  storage_classes_[name] = decode_storage_class(source);
  const auto annotations = metadata["annotations"];
  if (annotations["storageclass.kubernetes.io/is-default-class"].text() != "true" &&
      annotations["storageclass.beta.kubernetes.io/is-default-class"].text() != "true")
    return;
  const auto made = metadata["creationTimestamp"] ? metadata["creationTimestamp"].unix_time() : INT64_MAX;
  if (made > default_class_.first || (made == default_class_.first && name < default_class_.second))
    default_class_ = {made, name};
}

bool admission::has_more_for(const field& pod) const {
  const auto spec = pod["spec"];
  return (!spec["priority"] && !spec["priorityClassName"].text().empty()) ||
         !spec["runtimeClassName"].text().empty() ||
         (!limit_ranges_.empty() && limit_ranges_.contains(namespace_of(pod)));
}

bool admission::lacks_runtime_class(const field& pod) const {
  const auto name = pod["spec"]["runtimeClassName"].string();
  return !name.empty() && !runtimes_.contains(name) && !pod["spec"]["overhead"];
}

replica admission::admit(json::value pod, bool is_new, bool makes_claims) const {
  decode_pod(field{pod}, options_); // From here on each part has the type that it should.
  if (is_new)
    apply_limit_ranges(pod);
  apply_runtime_class(pod);
  auto claims = makes_claims ? make_claims(pod) : std::vector<object_ptr>{};
  const field source{pod};
  auto admitted = decode_pod(source, options_);
  if (is_new)
    add_default_tolerations(admitted);
  if (const auto name = source["spec"]["priorityClassName"]; !source["spec"]["priority"]) {
    const auto named = priorities_.find(name.string());
    if (named == priorities_.end() && !name.text().empty())
      name.fail(quoted(name.text()) + " is not in the input; add that PriorityClass, or set spec.priority");
    const auto chosen =
      named != priorities_.end() ? named->second : default_priority_.value_or(priority_class{});
    admitted.spec.priority = chosen.value;
    admitted.spec.may_preempt &= chosen.may_preempt;
  }
  return {std::make_shared<const model::pod>(std::move(admitted)), std::move(claims)};
}

void admission::add_default_tolerations(pod& target) {
  auto& own = target.spec.tolerations;
  for (const std::string_view key : {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
    const auto speaks_of_it = [&](const toleration& each) {
      return (each.key == key || each.key.empty()) &&
             (each.effect == taint_effect::no_execute || each.effect == taint_effect::any);
    };
    if (std::ranges::none_of(own, speaks_of_it))
      own.push_back({std::string{key}, toleration_operator::exists, "", taint_effect::no_execute});
  }
}

pod_ptr admission::with_default_priority(const pod& target) const {
  if (!default_priority_)
    return nullptr;
  auto changed = std::make_shared<pod>(target);
  changed->spec.priority = default_priority_->value;
  changed->spec.may_preempt &= default_priority_->may_preempt;
  return changed;
}

/// A container's own limit stands in for its request before any LimitRange is looked at.
void admission::apply_limit_ranges(json::value& pod) const {
  const auto ranges = limit_ranges_.find(namespace_of(field{pod}));
  if (ranges == limit_ranges_.end())
    return;
  for (const auto* list : {"containers", "initContainers"}) {
    for (auto& container : list_at(mapping_at(pod, "spec"), list).as_array()) {
      if (!container.is_object())
        continue;
      auto& resources = mapping_at(container, "resources");
      mapping_at(resources, "limits");
      auto& requests = mapping_at(resources, "requests");
      auto& limits = resources.at("limits");
      fill(requests, field{limits});
      for (const auto& [name, range] : ranges->second) {
        for (const auto& limit : range.object["spec"]["limits"].items()) {
          if (limit["type"].text() != "Container")
            continue;
          for (const auto* key : {"default", "max"})
            fill(limits, limit[key]);
          for (const auto* key : {"defaultRequest", "default", "max", "min"})
            fill(requests, limit[key]);
        }
      }
    }
  }
}

void admission::apply_runtime_class(json::value& pod) const {
  const auto found = runtimes_.find(field{pod}["spec"]["runtimeClassName"].string());
  if (found == runtimes_.end())
    return;
  const auto& runtime = found->second.object;
  auto& spec = pod.at("spec");
  fill(mapping_at(spec, "overhead"), runtime["overhead"]["podFixed"]);
  for (const auto& [key, value] : runtime["scheduling"]["nodeSelector"].members()) {
    if (const auto own = field{pod}["spec"]["nodeSelector"][key]; own && own.text() != value.text())
      own.fail(fmt::format("the RuntimeClass {} sets this to {}; remove it", quoted(found->first),
                           quoted(value.text())));
    mapping_at(spec, "nodeSelector").as_object()[key] = value.text();
  }
  for (const auto& each : runtime["scheduling"]["tolerations"].items())
    if (auto& own = list_at(spec, "tolerations").as_array();
        each && std::ranges::count(own, *each.json()) == 0)
      own.push_back(*each.json());
}

std::vector<object_ptr> admission::make_claims(json::value& pod) const {
  const auto name = field{pod}["metadata"]["name"].string();
  if (field{pod}["metadata"]["uid"].text().empty())
    pod.at("metadata").as_object()["uid"] = namespace_of(field{pod}) + '/' + name;
  const field source{pod};
  std::vector<object_ptr> made;
  for (const auto& volume : source["spec"]["volumes"].items())
    if (const auto model = volume["ephemeral"]["volumeClaimTemplate"])
      for (auto& each : admit_claim({{"metadata", owned_by(source, name + '-' + volume["name"].string(),
                                                           model["metadata"]["annotations"])},
                                     {"spec", copy_of(model["spec"])}}))
        made.push_back(std::move(each));
  json::array statuses;
  for (const auto& entry : source["spec"]["resourceClaims"].items()) {
    const auto model =
      claim_templates_.find(namespace_of(source) + '/' + entry["resourceClaimTemplateName"].string());
    if (model == claim_templates_.end())
      continue;
    const auto claim_name = name + '-' + entry["name"].string();
    const auto spec = model->second.object["spec"];
    const json::value claim{{"metadata", owned_by(source, claim_name, spec["metadata"]["annotations"])},
                            {"spec", copy_of(spec["spec"])}};
    made.push_back(std::make_shared<const object>(within(model->second.title(), [&] {
      return decode_object(field{claim}, resource::resource_claims, options_.kept);
    })));
    statuses.push_back({{"name", entry["name"].text()}, {"resourceClaimName", claim_name}});
  }
  if (!statuses.empty())
    mapping_at(pod, "status").as_object()["resourceClaimStatuses"] = std::move(statuses);
  return made;
}

std::vector<object_ptr> admission::admit_claim(const json::value& claim, bool may_provision) const {
  const field source{claim};
  auto made = decode_object(source, resource::volume_claims, options_.kept);
  auto& wanted = std::get<volume_claim>(made.content);
  if (wanted.type.storage_class.empty() && !source["spec"]["storageClassName"])
    wanted.type.storage_class = default_class_.second;
  const auto maker = storage_classes_.find(wanted.type.storage_class);
  if (!may_provision || maker == storage_classes_.end() || maker->second.waits_for_consumer ||
      !wanted.volume_name.empty() || maker->second.provisioner == "kubernetes.io/no-provisioner")
    return {std::make_shared<const object>(std::move(made))};
  wanted.volume_name = "pvc-" + made.key.namespace_name + '-' + made.key.name;
  wanted.is_bound = true;
  auto volume = std::make_shared<const object>(
    object{{resource::volumes, "", wanted.volume_name},
           persistent_volume{.modes = wanted.modes,
                             .type = wanted.type,
                             .bytes = wanted.bytes.value_or(0),
                             .nodes = maker->second.topologies,
                             .claim = {{made.key.namespace_name, made.key.name, made.uid}},
                             .is_csi = true,
                             .id = {maker->second.provisioner, wanted.volume_name}}});
  return {std::make_shared<const object>(std::move(made)), std::move(volume)};
}

} // namespace usher::model
