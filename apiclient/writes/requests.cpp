#include "usher/apiclient/writes/requests.hpp"

#include "usher/apiclient/http/body_parser.hpp"
#include "usher/apiclient/writes/amendments.hpp"
#include "usher/apiclient/writes/moves_config_map.hpp"
#include "usher/model/base/overloaded.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/core.h>

namespace usher::apiclient {
namespace json = boost::json;
namespace {

std::string path_of(const model::pod& pod) {
  return fmt::format("/api/v1/namespaces/{}/pods/{}", escape(pod.namespace_name), escape(pod.name));
}

request with_body(std::string method, std::string path, const json::value& body, body_format format) {
  if (format == body_format::json)
    return {std::move(method), std::move(path), json::serialize(body)};
  const model::field object{body};
  const auto kind = object["kind"].text();
  const auto message = to_protobuf(object, model::shape_named(kind));
  return {std::move(method), std::move(path),
          model::protobuf_envelope{object["apiVersion"].text(), kind, message}.to_bytes(),
          std::string{protobuf_type}};
}

request encode(const model::bind_pod& what, body_format format) {
  const auto& pod = *what.pod;
  const json::value body{
    {"apiVersion", "v1"},
    {"kind", "Binding"},
    {"metadata", {{"name", pod.name}, {"namespace", pod.namespace_name}, {"uid", pod.uid}}},
    {"target", {{"kind", "Node"}, {"name", what.node}}}};
  return with_body("POST", path_of(pod) + "/binding", body, format);
}

request encode(const model::confirm_unbound& what) {
  return {"GET", path_of(*what.pod)};
}

request encode(const model::mark_unscheduled& what) {
  const auto& pod = *what.pod;
  json::object condition{{"type", "PodScheduled"},
                         {"status", "False"},
                         {"reason", what.failure.reason},
                         {"message", what.failure.message},
                         {"observedGeneration", what.failure.observed_generation}};
  if (pod.failure.reason.empty())
    condition["lastTransitionTime"] = model::format_time(what.when);
  json::object status;
  if (!what.failure.reason.empty())
    status["conditions"].emplace_array().emplace_back(std::move(condition));
  if (what.nominated_node != pod.nominated_node)
    status["nominatedNodeName"] =
      what.nominated_node.empty() ? json::value{} : json::value(what.nominated_node);
  const json::value body{{"metadata", {{"uid", pod.uid}, {"resourceVersion", pod.resource_version}}},
                         {"status", std::move(status)}};
  return {"PATCH", path_of(pod) + "/status", json::serialize(body), strategic_merge};
}

request encode(const model::mark_preempted& what) {
  json::object status;
  status["conditions"].emplace_array().emplace_back(json::object{
    {"type", "DisruptionTarget"},
    {"status", "True"},
    {"reason", "PreemptionByScheduler"},
    {"message", what.by->spec.scheduler_name + ": " +
                  (what.cause.empty() ? "preempting to accommodate a higher priority pod" : what.cause)},
    {"observedGeneration", what.pod->generation},
    {"lastTransitionTime", model::format_time(what.when)}});
  const json::value body{{"metadata", json::object{{"uid", what.pod->uid}}}, {"status", std::move(status)}};
  return {"PATCH", path_of(*what.pod) + "/status", json::serialize(body), strategic_merge};
}

request encode(const model::delete_preempted& what, body_format format) {
  const json::value body{
    {"apiVersion", "v1"}, {"kind", "DeleteOptions"}, {"preconditions", json::object{{"uid", what.pod->uid}}}};
  return with_body("DELETE", path_of(*what.pod), body, format);
}

request encode(const model::evict_pod& what) {
  const auto& pod = *what.pod;
  const json::value body{{"apiVersion", "policy/v1"},
                         {"kind", "Eviction"},
                         {"metadata", {{"name", pod.name}, {"namespace", pod.namespace_name}}},
                         {"deleteOptions", json::object{{"preconditions", json::object{{"uid", pod.uid}}}}}};
  return {"POST", path_of(pod) + "/eviction", json::serialize(body)};
}

request encode(const model::name_extended_claim& what) {
  json::array mappings;
  for (const auto& [container, resource, name] : what.mappings)
    mappings.emplace_back(
      json::object{{"containerName", container}, {"resourceName", resource}, {"requestName", name}});
  json::object status;
  status["extendedResourceClaimStatus"] =
    json::object{{"resourceClaimName", what.claim}, {"requestMappings", std::move(mappings)}};
  const json::value body{{"metadata", json::object{{"uid", what.pod->uid}}}, {"status", std::move(status)}};
  return {"PATCH", path_of(*what.pod) + "/status", json::serialize(body), strategic_merge};
}

request encode(const model::delete_extended_claim& what) {
  return request_to_unprotect(what);
}

/// The server refuses a note above 1024 bytes.
std::string shortened(const std::string& note) {
  if (note.size() <= 1024)
    return note;
  std::size_t length = 1020;
  while (length > 0 && (note[length] & 0xC0) == 0x80) // Not in the middle of a character.
    --length;
  return note.substr(0, length) + " ...";
}

/// The pod's name and the time, within the 253 characters that a name may have.
std::string name_of(const model::record_event& what) {
  const auto stem = std::string_view{what.pod.name}.substr(0, 236);
  return fmt::format("{}.{:x}", stem.substr(0, stem.find_last_not_of(".-") + 1),
                     model::duration{what.first_seen.time_since_epoch()}.count());
}

json::value series_of(const model::record_event& what) {
  return {{"count", what.count}, {"lastObservedTime", model::format_micro_time(what.last_seen)}};
}

json::value reference_to(const model::event_subject& pod) {
  return {{"apiVersion", "v1"}, {"kind", "Pod"},  {"namespace", pod.namespace_name},
          {"name", pod.name},   {"uid", pod.uid}, {"resourceVersion", pod.resource_version}};
}

struct event_words {
  const char* type;
  const char* reason;
  const char* action;
};

/// By model::event_reason.
constexpr auto words_by_reason = std::to_array<event_words>({
  {"Normal", "Scheduled", "Binding"},
  {"Warning", "FailedScheduling", "Scheduling"},
  {"Normal", "Preempted", "Preempting"},
  {"Normal", "BindingConditionsPending", "Scheduling"},
  {"Warning", "NodeOverfilled", "Binding"},
  {"Warning", "GangBroken", "Scheduling"},
  {"Normal", "Rebalancing", "Evicting"},
  {"Normal", "Rebalanced", "Binding"},
  {"Warning", "RebalancingStopped", "Evicting"},
});

request encode(const model::record_event& what, std::string_view host, body_format format) {
  const auto& pod = what.pod;
  const auto events = fmt::format("/apis/events.k8s.io/v1/namespaces/{}/events", escape(pod.namespace_name));
  if (what.exists)
    return {"PATCH", events + '/' + escape(name_of(what)),
            json::serialize(json::object{{"series", series_of(what)}}), strategic_merge};

  const auto& words = words_by_reason[static_cast<std::size_t>(what.reason)];
  json::object body{{"apiVersion", "events.k8s.io/v1"},
                    {"kind", "Event"},
                    {"metadata", {{"name", name_of(what)}, {"namespace", pod.namespace_name}}},
                    {"eventTime", model::format_micro_time(what.first_seen)},
                    {"type", words.type},
                    {"reason", words.reason},
                    {"action", words.action},
                    {"note", shortened(what.note)},
                    {"reportingController", pod.scheduler_name},
                    {"reportingInstance", fmt::format("{}-{}", pod.scheduler_name, host).substr(0, 128)},
                    {"regarding", reference_to(pod)}};
  if (what.related)
    body["related"] = reference_to(*what.related);
  if (what.count > 1)
    body["series"] = series_of(what);
  return with_body("POST", events, std::move(body), format);
}

} // namespace

request request_for(const model::write& what, std::string_view host, body_format format) {
  auto result = std::visit(
    model::overloaded{[&](const model::record_event& event) { return encode(event, host, format); },
                      [&](const model::bind_pod& bind) { return encode(bind, format); },
                      [&](const model::delete_preempted& deletion) { return encode(deletion, format); },
                      [](const model::amend_object& patch) { return request_to_amend(patch); },
                      [](const model::read_object& read) { return request_to_read(read.key); },
                      [](const model::read_moves& read) { return request_to_read(read); },
                      [](const model::store_moves& moves) { return request_to_store(moves); },
                      [](const model::api_call& call) { return call; },
                      [](const auto& other) { return encode(other); }},
    what);
  // The answers to these are read as JSON.
  if (!std::holds_alternative<model::api_call>(what) && !concerns_stored_moves(what) &&
      !std::holds_alternative<model::name_extended_claim>(what))
    result.accept = protobuf_or_json;
  return result;
}

request request_to_touch(const model::pod& pod, model::timestamp when) {
  json::object status;
  status["conditions"].emplace_array().emplace_back(
    json::object{{"type", "PodScheduled"},
                 {"status", pod.failure.reason.empty() ? "Unknown" : "False"},
                 {"lastProbeTime", model::format_time(when)}});
  const json::value body{{"metadata", {{"uid", pod.uid}, {"resourceVersion", pod.resource_version}}},
                         {"status", std::move(status)}};
  return {"PATCH", path_of(pod) + "/status", json::serialize(body), strategic_merge, protobuf_or_json};
}

model::write_result check_unbound(model::write_result answer, std::string_view pod) {
  try {
    if (answer.succeeded() && body_parser{}.parse(pod, "Pod")["spec"]["nodeName"])
      return {409, "the pod is already assigned to a node"};
    return answer;
  } catch (const model::input_error& error) {
    return {0, error.what()};
  }
}

} // namespace usher::apiclient
