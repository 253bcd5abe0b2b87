#include "usher/explain/cluster/pod_reader.hpp"

#include "usher/explain/admission/validation.hpp"
#include "usher/explain/sandbox/node_copy.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

namespace {

std::string lack_of_class(const field& pod) {
  const auto name = pod["spec"]["priorityClassName"];
  return fmt::format("{}: {} is not in the input; add that PriorityClass, or set spec.priority", name.path(),
                     quoted(name.text()));
}

/// Whether it has claims that a controller has yet to make from a template.
bool awaits_claims(const pod& decoded) {
  return std::ranges::any_of(decoded.spec.resource_claims, &claim_use::is_awaited) ||
         std::ranges::any_of(decoded.spec.volume_claims, &claim_use::is_generated);
}

} // namespace

pod_ptr pod_reader::add(const document& source, role as, std::size_t place, bool keeps_details) {
  last_template_.reset();
  const auto& object = source.object;
  auto added = std::make_shared<pod>(decode_pod(object, server_.options()));
  if (added->awaits_node() && added->spec.images.empty())
    object["spec"]["containers"].fail("is missing; give the pod a container");
  const bool is_new = !source.is_stored();
  if (as == role::change) {
    validate_pod(object);
    if (is_new && !added->node_name.empty())
      warnings_.add(named_node_caveat, source);
    pods_to_admit_.push_back({source.kept(), as, place});
    return added;
  }
  if (is_new) {
    admission::add_default_tolerations(*added);
    namespaces_with_new_pods_.insert(added->namespace_name);
  }
  auto facts = facts_of(object);
  if (facts.kept_by == pod_facts::owner::daemon_set && !added->node_name.empty() &&
      !added->spec.affinity.required.terms)
    explain::pin_to(*added, added->node_name); // A real one has that already.
  facts.place = place;
  facts.is_written = is_new && added->awaits_node();
  if (keeps_details && added->awaits_node()) {
    facts.containers = containers_of(object);
    if (const auto made = object["metadata"]["creationTimestamp"])
      facts.created_at = made.unix_time();
  }
  // Admission always sets a priority, so a stored pod that has one has been through it.
  const bool has_priority = static_cast<bool>(object["spec"]["priority"]);
  if (has_priority && !facts.priority_class.empty())
    server_.infer_priority_class(facts.priority_class, *added);
  const bool needs_more = ((is_new || !has_priority) && server_.has_more_for(object, *added)) ||
                          (facts.is_written && awaits_claims(*added));
  // What these have is made from their name or their node.
  const bool is_particular = !added->whole.json().empty() || added->finished ||
                             facts.kept_by == pod_facts::owner::daemon_set ||
                             std::ranges::any_of(added->spec.volume_claims, &claim_use::is_generated);
  const auto position = put(std::move(added), std::move(facts), false);
  if (!is_new && has_priority && !is_particular)
    last_template_ = position;
  if (needs_more)
    pods_to_admit_.push_back({source.kept(), as, position});
  else if (!has_priority)
    without_priority_.push_back(position);
  return result_.stored.pods[position].pod;
}

std::function<bool(const replica_fields&)> pod_reader::replicas_of_last(const replica_fields& fields,
                                                                        std::size_t& places) {
  if (!last_template_)
    return nullptr;
  const auto& last = *result_.stored.pods[*last_template_].pod;
  if (last.name != fields.name || last.uid != fields.uid ||
      last.resource_version != fields.resource_version || last.node_name != fields.node_name ||
      last.started_at != parse_time(fields.start_time).value_or(INT64_MAX))
    return nullptr;
  return [this, original = *last_template_, &places](const replica_fields& own) {
    const bool is_added = add_replica(original, own, places);
    places += is_added ? 1 : 0;
    return is_added;
  };
}

bool pod_reader::is_taken(const pod_uid& uid) const {
  return uid_hashes_.contains(hash_bytes(uid)) &&
         std::ranges::any_of(result_.stored.pods, [&](const auto& each) { return each.pod->uid == uid; });
}

/// Whatever is wrong with it is left for `add` to report.
bool pod_reader::add_replica(pod_id original, const replica_fields& fields, std::size_t place) {
  auto& stored = result_.stored;
  auto added = std::make_shared<pod>(*stored.pods[original].pod);
  auto facts = stored.pods[original].facts;
  added->name = fields.name;
  added->uid = fields.uid;
  added->resource_version = fields.resource_version;
  added->node_name = fields.node_name;
  facts.place = place;
  const auto read_time = [](std::string_view text, std::int64_t& into) {
    const auto seconds = into == INT64_MAX ? into : parse_time(text);
    into = seconds.value_or(into);
    return seconds.has_value();
  };
  if (!read_time(fields.start_time, added->started_at) ||
      !read_time(fields.creation_time, facts.created_at) || is_taken(added->uid) ||
      !stored.pod_names.try_emplace(added->full_name(), stored.pods.size()).second)
    return false;
  uid_hashes_.insert(hash_bytes(added->uid));
  auto& record = stored.pods.emplace_back();
  record.pod = std::move(added);
  record.facts = std::move(facts);
  return true;
}

pod_id pod_reader::put(pod_ptr added, pod_facts facts, bool may_replace) {
  auto& stored = result_.stored;
  const auto [entry, is_new] = stored.pod_names.try_emplace(added->full_name(), stored.pods.size());
  if (!is_new && !may_replace)
    throw input_error{
      fmt::format("appears twice in the namespace {}; keep one of the two", quoted(added->namespace_name))};
  if (!may_replace && is_taken(added->uid))
    throw input_error{"metadata.uid: is that of another pod; remove it"};
  uid_hashes_.insert(hash_bytes(added->uid));
  namespaces_.insert(added->namespace_name);
  auto& record = is_new ? stored.pods.emplace_back() : stored.pods[entry->second];
  record.pod = std::move(added);
  record.facts = std::move(facts);
  return entry->second;
}

void pod_reader::admit_pod(const postponed& waiting) {
  const auto& source = waiting.source;
  if (server_.lacks_runtime_class(source.object))
    warnings_.add(unknown_runtime_caveat, source);
  auto* record = waiting.as == role::change ? nullptr : &result_.stored.pods[waiting.position];
  const bool makes_claims = record == nullptr || (record->facts.is_written && awaits_claims(*record->pod));
  auto admitted =
    source.within([&] { return server_.admit(source.copy(), !source.is_stored(), makes_claims); });
  if (record == nullptr) {
    admitted.facts.place = waiting.position;
    result_.applied.pods.push_back(std::move(admitted));
    return;
  }
  record->pod = std::move(admitted.pod);
  record->facts.containers = std::move(admitted.facts.containers);
  std::ranges::move(admitted.claims, std::back_inserter(result_.written.objects));
  if (!admitted.refused)
    return;
  const auto lack =
    admitted.refused->plugin != "Priority" ? "" : source.describe(lack_of_class(source.object));
  if (record->facts.is_written)
    result_.refused[waiting.position] = {std::move(*admitted.refused), lack};
  else if (!lack.empty())
    throw input_error{lack};
}

void pod_reader::finish() {
  for (const auto& each : pods_to_admit_)
    admit_pod(each);
  for (const auto position : without_priority_)
    if (auto changed = server_.with_default_priority(*result_.stored.pods[position].pod))
      result_.stored.pods[position].pod = std::move(changed);
}

void pod_reader::salvage(const document& source, const input_error& problem, std::size_t place) {
  auto facts = facts_of(source.object);
  facts.place = place;
  put(std::make_shared<const pod>(salvage_pod(source.object, server_.options(), nullptr, problem.what())),
      std::move(facts), true);
}

void require_priority_classes(const cluster_input& input) {
  for (const auto& [id, refused] : input.refused)
    if (!refused.second.empty())
      throw input_error{refused.second};
  for (const auto& [workload, place] : input.written.workloads)
    for (const auto& each : pod_templates_in(workload))
      if (workload.within([&] { return input.server->lacks_priority_class(each); }))
        throw input_error{workload.describe(lack_of_class(each))};
}

} // namespace usher::model
