#include "usher/apiclient/writes/amendments.hpp"

#include "usher/apiclient/http/body_parser.hpp"
#include "usher/model/decode.hpp"
#include "usher/model/formats/json_parser.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

namespace usher::apiclient {
namespace json = boost::json;
namespace {

using model::object;

std::string path_of(const model::object_key& key) {
  return collection_path(key.kind, key.namespace_name) + '/' + escape(key.name);
}

json::value verbatim(const std::string& text) {
  json::parse_options options;
  options.max_depth = model::max_nesting;
  return json::parse(text, {}, options);
}

json::array array_of(const std::vector<std::string>& texts) {
  json::array list(texts.begin(), texts.end());
  return list;
}

template <class Item, class Encode>
json::array array_of(const std::vector<Item>& items, Encode encode) {
  json::array list;
  for (const auto& item : items)
    list.emplace_back(encode(item));
  return list;
}

json::object encode_requirement(const model::requirement& wanted) {
  constexpr auto operators =
    std::to_array<const char*>({"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"});
  return {{"key", wanted.key},
          {"operator", operators[static_cast<std::size_t>(wanted.op)]},
          {"values", array_of(wanted.values)}};
}

json::object encode_term(const model::node_selector_term& term) {
  return {{"matchExpressions", array_of(term.labels.requirements, encode_requirement)},
          {"matchFields", array_of(term.names, encode_requirement)}};
}

json::object encode_result(const model::allocated_device& given) {
  json::object result{
    {"request", given.request}, {"driver", given.driver}, {"pool", given.pool}, {"device", given.device}};
  if (given.is_admin)
    result["adminAccess"] = true;
  if (!given.tolerations_json.empty())
    result["tolerations"] = verbatim(given.tolerations_json);
  if (!given.share_id.empty())
    result["shareID"] = given.share_id;
  json::object consumed;
  for (const auto& [name, milli] : given.consumed)
    consumed[name] = milli % 1000 == 0 ? fmt::format("{}", milli / 1000) : fmt::format("{}m", milli);
  if (!consumed.empty())
    result["consumedCapacity"] = std::move(consumed);
  if (const auto& [needed, fatal] = given.conditions; !needed.empty() || !fatal.empty()) {
    result["bindingConditions"] = array_of(needed);
    result["bindingFailureConditions"] = array_of(fatal);
  }
  return result;
}

json::object encode_config(const model::device_config& config) {
  return {{"source", config.is_from_class ? "FromClass" : "FromClaim"},
          {"requests", array_of(config.requests)},
          {"opaque", verbatim(config.opaque)}};
}

json::object encode_allocation(const model::allocation& given) {
  json::object result{{"devices", json::object{{"results", array_of(given.devices, encode_result)},
                                               {"config", array_of(given.configs, encode_config)}}}};
  if (given.nodes.terms)
    result["nodeSelector"] =
      json::object{{"nodeSelectorTerms", array_of(given.nodes.terms->copy(), encode_term)}};
  if (given.made_at)
    result["allocationTimestamp"] =
      model::format_time(model::timestamp{std::chrono::seconds{*given.made_at}});
  return result;
}

/// It has the finalizer from the start, which saves a write.
request request_to_create(const object& claim, const model::claim_consumer& owner) {
  const auto encode_request = [](const model::device_request& wanted) {
    const auto& demand = wanted.choices.front();
    const json::object exactly{{"deviceClassName", demand.class_name},
                               {"allocationMode", "ExactCount"},
                               {"count", demand.count.value_or(1)}};
    return json::object{{"name", demand.name}, {"exactly", exactly}};
  };
  json::object metadata;
  metadata["name"] = claim.key.name;
  metadata["annotations"].emplace_object()[model::extended_claim_annotation] = "true";
  metadata["finalizers"].emplace_array().emplace_back(model::claim_finalizer);
  metadata["ownerReferences"].emplace_array().emplace_back(json::object{
    {"apiVersion", "v1"}, {"kind", "Pod"}, {"name", owner.name}, {"uid", owner.uid}, {"controller", true}});
  json::object body{{"metadata", std::move(metadata)},
                    {"kind", "ResourceClaim"},
                    {"apiVersion", names_of(claim.key.kind).api_version}};
  body["spec"].emplace_object()["devices"].emplace_object()["requests"] =
    array_of(claim.as<model::resource_claim>().requests, encode_request);
  return {"POST", collection_path(claim.key.kind, claim.key.namespace_name), json::serialize(body)};
}

object decode_or_salvage(const model::field& source, model::resource kind) {
  try {
    return decode_object(source, kind);
  } catch (const model::input_error& error) {
    if (auto saved = salvage_object(source, kind, error.what()))
      return std::move(*saved);
    throw;
  }
}

class patch_writer {
public:
  explicit patch_writer(const object& base) : base_(base) {}

  request operator()(const model::assign_volume& change) const {
    const auto& [namespace_name, name, uid] = change.claim;
    json::object metadata;
    // It lets the controller free the volume again, which it must not if an administrator set it aside.
    if (!base_.as<model::persistent_volume>().claim)
      metadata["annotations"] = json::object{{"pv.kubernetes.io/bound-by-controller", "yes"}};
    const json::object claim{{"apiVersion", "v1"},
                             {"kind", "PersistentVolumeClaim"},
                             {"namespace", namespace_name},
                             {"name", name},
                             {"uid", uid}};
    return merge("", std::move(metadata), {{"spec", json::object{{"claimRef", claim}}}});
  }

  request operator()(const model::select_node& change) const {
    json::object metadata;
    if (base_.as<model::volume_claim>().volume_name.empty())
      metadata["annotations"].emplace_object()[model::selected_node_annotation] = change.node;
    return merge("", std::move(metadata), {});
  }

  /// A JSON patch, as a merge would drop the nulls in a driver's parameters.
  request operator()(const model::reserve_devices& change) const {
    if (is_not_created(base_))
      return request_to_create(base_, change.pod);
    const auto& claim = base_.as<model::resource_claim>();
    json::array steps;
    const auto add = [&](std::string_view path, json::value value) {
      steps.emplace_back(json::object{{"op", "add"}, {"path", path}, {"value", std::move(value)}});
    };
    const auto append = [&](const std::string& list, bool exists, json::value item) {
      if (!exists)
        add(list, json::array{});
      add(list + "/-", std::move(item));
    };
    add("/metadata/resourceVersion", json::string{base_.version});
    const bool is_ready = claim.allocation || claim.has_finalizer;
    if (!is_ready)
      append("/metadata/finalizers", claim.has_other_finalizers, json::string{model::claim_finalizer});
    else if (!claim.allocation)
      add("/status/allocation", encode_allocation(change.allocation));
    if (is_ready && !claim.is_reserved_for(change.pod.uid))
      append("/status/reservedFor", !claim.consumers.empty(),
             json::object{{"resource", "pods"}, {"name", change.pod.name}, {"uid", change.pod.uid}});
    return {"PATCH", path_of(base_.key) + (is_ready ? "/status" : ""), json::serialize(steps),
            "application/json-patch+json"};
  }

  request operator()(const model::unreserve_devices& change) const {
    json::object status;
    status["reservedFor"].emplace_array().emplace_back(
      json::object{{"$patch", "delete"}, {"uid", change.pod_uid}});
    return merge("/status", {}, {{"status", std::move(status)}});
  }

  request operator()(const model::deallocate_devices& /*change*/) const {
    return merge(
      "/status", {},
      {{"status", json::object{{"allocation", nullptr}, {"reservedFor", nullptr}, {"devices", nullptr}}}});
  }

private:
  request merge(const char* subresource, json::object metadata, json::object body) const {
    metadata["resourceVersion"] = base_.version;
    body["metadata"] = std::move(metadata);
    return {"PATCH", path_of(base_.key) + subresource, json::serialize(body), strategic_merge};
  }

  const object& base_;
};

} // namespace

request request_to_amend(const model::amend_object& what) {
  return std::visit(patch_writer{*what.base}, what.change);
}

request request_to_unprotect(const model::delete_extended_claim& what) {
  json::object body;
  body["metadata"].emplace_object()["$deleteFromPrimitiveList/finalizers"].emplace_array().emplace_back(
    model::claim_finalizer);
  return {"PATCH", request_to_delete(what).path, json::serialize(body), strategic_merge};
}

request request_to_delete(const model::delete_extended_claim& what) {
  return {"DELETE", path_of({model::resource::resource_claims, what.pod->namespace_name, what.claim})};
}

request request_to_read(const model::object_key& key) {
  return {"GET", path_of(key)};
}

model::write_result with_object(model::write_result answer, std::string_view body, model::resource kind) {
  if (!answer.succeeded())
    return answer;
  body_parser parser;
  std::optional<model::field> source;
  try {
    source = parser.parse(body, names_of(kind).kind);
    answer.object = std::make_shared<const object>(decode_or_salvage(*source, kind));
    return answer;
  } catch (const model::input_error& error) {
    // As in the watch, an object that is whole and still makes no sense counts as gone.
    return {.status = source ? 404 : 0, .message = error.what(), .unknown = !source};
  }
}

} // namespace usher::apiclient
