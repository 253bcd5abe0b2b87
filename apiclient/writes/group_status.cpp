#include "usher/apiclient/writes/group_status.hpp"

#include "usher/apiclient/http/http.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace usher::apiclient {
namespace json = boost::json;
namespace {

json::object as_condition(const model::pod_group& shown, const model::group_status& status,
                          model::timestamp when) {
  const bool is_scheduled = status.state == "Scheduled";
  json::object condition{{"type", shown.condition_type()},
                         {"status", is_scheduled ? "True" : "False"},
                         {"reason", status.state},
                         {"message", status.message},
                         {"observedGeneration", shown.generation}};
  if (shown.status.state.empty() || is_scheduled)
    condition["lastTransitionTime"] = model::format_time(when);
  json::object result;
  result["conditions"].emplace_array().emplace_back(std::move(condition));
  return result;
}

json::object as_phase(const model::pod_group& shown, const model::group_status& status,
                      model::timestamp when) {
  json::object result{{"phase", status.state},
                      {"running", status.running},
                      {"succeeded", status.succeeded},
                      {"failed", status.failed}};
  if (!shown.has_start_time && status.state != "Pending")
    result["scheduleStartTime"] = model::format_time(when);
  return result;
}

/// The list is replaced whole, as a custom resource has no strategic merge.
json::object as_phase_and_condition(const model::object& group, const model::group_status& status,
                                    model::timestamp when) {
  json::object result{{"phase", status.state},
                      {"running", status.running},
                      {"succeeded", status.succeeded},
                      {"failed", status.failed}};
  auto& conditions = result["conditions"].emplace_array();
  if (!status.reason.empty())
    conditions.emplace_back(
      json::object{{"type", status.reason == model::volcano_scheduled_reason ? "Scheduled" : "Unschedulable"},
                   {"status", "True"},
                   {"reason", status.reason},
                   {"message", status.message},
                   {"transitionID", group.uid + '-' + group.version},
                   {"lastTransitionTime", model::format_time(when)}});
  return result;
}

} // namespace

model::api_call call_to_set_status(const model::object& group, const model::group_status& status,
                                   model::timestamp when) {
  const auto& [kind, namespace_name, name] = group.key;
  const auto& shown = group.as<model::pod_group>();
  const bool is_native = kind == model::resource::pod_groups;
  const bool is_volcano = kind == model::resource::volcano_groups; // It has no status subresource.
  const json::value body{{"metadata", json::object{{"resourceVersion", group.version}}},
                         {"status", is_native    ? as_condition(shown, status, when)
                                    : is_volcano ? as_phase_and_condition(group, status, when)
                                                 : as_phase(shown, status, when)}};
  auto names = names_of(kind);
  if (!shown.api_version.empty())
    names.api_version = shown.api_version;
  return {"PATCH",
          collection_path(names, namespace_name) + '/' + escape(name) + (is_volcano ? "" : "/status"),
          json::serialize(body), is_native ? strategic_merge : "application/merge-patch+json"};
}

} // namespace usher::apiclient
