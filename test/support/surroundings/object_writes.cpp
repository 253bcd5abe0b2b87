#include "usher/test/support/surroundings/object_writes.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::test {
namespace json = boost::json;
namespace {

using apiclient::response;

response object_answer(int code, const revision& stored) {
  return {.status = code, .body = stored.text, .finished = true};
}

void merge_condition(json::object& status, const json::value& patch) {
  auto& all = status.emplace("conditions", json::array{}).first->value().as_array();
  auto* same =
    std::ranges::find_if(all, [&](const auto& each) { return each.at("type") == patch.at("type"); });
  if (same == all.end())
    all.push_back(patch);
  else
    for (const auto& member : patch.as_object())
      same->as_object()[member.key()] = member.value();
}

response patch_status(object_store& store, const revision& current, const json::value& patch) {
  auto next = current.object;
  auto& status = next.at("status").as_object();
  for (const auto& member : patch.at("status").as_object()) {
    if (member.key() == "conditions")
      merge_condition(status, member.value().at(0));
    else if (member.value().is_null())
      status.erase(member.key());
    else
      status[member.key()] = member.value();
  }
  return object_answer(200, next == current.object ? current : store.put(current.plural, next));
}

response bind_to_node(object_store& store, const revision& pod, const json::value& binding) {
  if (const auto node = pod.at("/spec/nodeName"); !node.empty())
    return status_answer(409, fmt::format("pod {} is already assigned to node \"{}\"", pod.key, node));
  auto next = pod.object;
  next.at("spec").as_object()["nodeName"] = text_at(binding, "/target/name");
  next.at("status") = json::object{{"phase", "Pending"}};
  merge_condition(next.at("status").as_object(), {{"type", "PodScheduled"}, {"status", "True"}});
  store.put(pod.plural, next);
  return status_answer(201, "");
}

response begin_deletion(object_store& store, const revision& pod) {
  auto next = pod.object;
  const bool is_first =
    next.at("metadata").as_object().emplace("deletionTimestamp", "2026-01-02T00:00:00Z").second;
  return object_answer(200, is_first ? store.put(pod.plural, next) : pod);
}

bool meets_preconditions(const revision& current, const json::value& body) {
  const auto agrees = [&](std::string_view wanted, std::string_view found) {
    return text_at(body, wanted).empty() || text_at(body, wanted) == current.at(found);
  };
  return agrees("/metadata/uid", "/metadata/uid") && agrees("/preconditions/uid", "/metadata/uid") &&
         agrees("/metadata/resourceVersion", "/metadata/resourceVersion");
}

} // namespace

response status_answer(int code, std::string_view message) {
  const json::value body{{"kind", "Status"}, {"apiVersion", "v1"}, {"message", message}, {"code", code}};
  return {.status = code, .body = json::serialize(body), .finished = true};
}

response apply_to_object(object_store& store, const api_request& request) {
  const auto body = request.body.empty() ? json::value{} : json::parse(request.body);
  if (request.plural == "events")
    return {.status = request.method == "POST" ? 201 : 200, .body = request.body, .finished = true};
  if (request.name.empty())
    return store.find(request.plural, request.key().append(text_at(body, "/metadata/name"))) != nullptr
             ? status_answer(409, "it already exists")
             : object_answer(201, store.put(request.plural, body));

  const auto* current = store.find(request.plural, request.key());
  if (current == nullptr)
    return status_answer(404, fmt::format("{} \"{}\" not found", request.plural, request.name));
  if (!meets_preconditions(*current, body))
    return status_answer(409, "the object has been modified");
  if (request.subresource == "binding")
    return bind_to_node(store, *current, body);
  if (request.subresource == "status")
    return patch_status(store, *current, body);
  if (request.method == "DELETE")
    return begin_deletion(store, *current);
  return object_answer(200, request.method == "PUT" ? store.put(request.plural, body) : *current);
}

} // namespace usher::test
