#include "usher/explain/admission/admission.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

namespace json = boost::json;

namespace {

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

} // namespace

void admission::learn(const document& source, bool is_of_cluster) {
  const auto& object = source.object;
  const auto name = object["metadata"]["name"].required_string();
  if (source.kind == "PriorityClass") {
    has_priority_classes_ |= is_of_cluster;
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
    limit_ranges_.add(source);
  } else if (source.kind == "ResourceQuota") {
    namespaces_with_quotas_.insert(namespace_of(object));
  } else if (source.kind == "ResourceClaimTemplate") {
    claim_templates_.insert_or_assign(namespace_of(object) + '/' + name, source.kept());
  } else if (source.kind == "StorageClass") {
    learn_storage_class(object);
  }
}

void admission::learn_storage_class(const field& source) {
  const auto metadata = source["metadata"];
  const auto name = metadata["name"].string();
  const auto annotations = metadata["annotations"];
  if (annotations["storageclass.kubernetes.io/is-default-class"].text() != "true" &&
      annotations["storageclass.beta.kubernetes.io/is-default-class"].text() != "true")
    return;
  const auto made = metadata["creationTimestamp"] ? metadata["creationTimestamp"].unix_time() : INT64_MAX;
  if (made > default_class_.first || (made == default_class_.first && name < default_class_.second))
    default_class_ = {made, name};
}

void admission::infer_priority_class(const std::string& name, const pod& member) {
  inferred_priorities_.try_emplace(name, priority_class{member.spec.priority, member.spec.may_preempt});
}

bool admission::has_more_for(const field& source, const pod& decoded) const {
  const auto spec = source["spec"];
  return (!spec["priority"] && !spec["priorityClassName"].text().empty()) ||
         !spec["runtimeClassName"].text().empty() || limit_ranges_.has_any_in(decoded.namespace_name) ||
         namespaces_with_quotas_.contains(decoded.namespace_name);
}

std::optional<refusal> admission::refusal_of_class(const std::string& name) const {
  if (name.empty() || !has_priority_classes_ || priorities_.contains(name))
    return std::nullopt;
  return missing_class(name);
}

refusal admission::missing_class(const std::string& name) const {
  refusal missing{"Priority", fmt::format("no PriorityClass with name {} was found", name)};
  for (const auto& [known, unused] : priorities_)
    if (const std::string_view candidate = known; !suggestion(name, {&candidate, 1}, "").empty())
      missing.remedies.push_back("set priorityClassName to " + known);
  missing.remedies.push_back("create the PriorityClass " + name);
  return missing;
}

bool admission::lacks_priority_class(const field& pod) const {
  model::pod unused;
  return give_priority(pod, unused).has_value();
}

bool admission::lacks_runtime_class(const field& pod) const {
  const auto name = pod["spec"]["runtimeClassName"].string();
  return !name.empty() && !runtimes_.contains(name) && !pod["spec"]["overhead"];
}

new_pod admission::admit(json::value pod, bool is_new, bool makes_claims) const {
  decode_pod(field{pod}, options_); // From here on each part has the type that it should.
  if (is_new)
    limit_ranges_.give_defaults(pod);
  apply_runtime_class(pod);
  auto claims = makes_claims ? make_claims(pod) : std::vector<object_ptr>{};
  const field source{pod};
  auto admitted = decode_pod(source, options_);
  if (is_new)
    add_default_tolerations(admitted);
  auto refused = give_priority(source, admitted);
  auto facts = facts_of(source);
  facts.containers = containers_of(source);
  if (is_new && !refused)
    refused = limit_ranges_.check(admitted, *facts.containers);
  return {std::make_shared<const model::pod>(std::move(admitted)), std::move(facts), std::move(claims),
          std::move(refused)};
}

std::optional<refusal> admission::give_priority(const field& source, pod& target) const {
  if (source["spec"]["priority"])
    return std::nullopt;
  const auto name = source["spec"]["priorityClassName"].string();
  auto chosen = default_priority_.value_or(priority_class{});
  if (const auto named = priorities_.find(name); named != priorities_.end()) {
    chosen = named->second;
  } else if (const auto seen = inferred_priorities_.find(name);
             seen != inferred_priorities_.end() && !has_priority_classes_) {
    chosen = seen->second;
  } else if (!name.empty()) {
    return missing_class(name);
  }
  target.spec.priority = chosen.value;
  target.spec.may_preempt &= chosen.may_preempt;
  return std::nullopt;
}

object_ptr admission::admit_group(const field& group) const {
  pod alike;
  if (const auto refused = give_priority(group, alike))
    group["spec"]["priorityClassName"].fail(refused->message +
                                            "; add it to the input, or give the group a priority");
  auto admitted = decode_object(group, resource::pod_groups, options_.kept);
  std::get<pod_group>(admitted.content).terms.priority = alike.spec.priority;
  return std::make_shared<const object>(std::move(admitted));
}

void admission::add_default_tolerations(pod& target) {
  auto own = target.spec.tolerations.copy();
  for (const std::string_view key : {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
    const auto speaks_of_it = [&](const toleration& each) {
      return (each.key == key || each.key.empty()) &&
             (each.effect == taint_effect::no_execute || each.effect == taint_effect::any);
    };
    if (std::ranges::none_of(own, speaks_of_it))
      own.push_back({std::string{key}, toleration_operator::exists, "", taint_effect::no_execute});
  }
  target.spec.tolerations = std::move(own);
}

pod_ptr admission::with_default_priority(const pod& target) const {
  if (!default_priority_)
    return nullptr;
  auto changed = std::make_shared<pod>(target);
  changed->spec.priority = default_priority_->value;
  changed->spec.may_preempt &= default_priority_->may_preempt;
  return changed;
}

void admission::apply_runtime_class(json::value& pod) const {
  const auto found = runtimes_.find(field{pod}["spec"]["runtimeClassName"].string());
  if (found == runtimes_.end())
    return;
  const auto& runtime = found->second.object;
  auto& spec = pod.at("spec");
  fill_amounts(mapping_at(spec, "overhead"), runtime["overhead"]["podFixed"]);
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
      made.push_back(admit_claim({{"metadata", owned_by(source, name + '-' + volume["name"].string(),
                                                        model["metadata"]["annotations"])},
                                  {"spec", copy_of(model["spec"])}}));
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

object_ptr admission::admit_claim(const json::value& claim) const {
  const field source{claim};
  auto made = decode_object(source, resource::volume_claims, options_.kept);
  auto& wanted = std::get<volume_claim>(made.content);
  if (wanted.type.storage_class.empty() && !source["spec"]["storageClassName"])
    wanted.type.storage_class = default_class_.second;
  return std::make_shared<const object>(std::move(made));
}

} // namespace usher::model
