#include "usher/model/lease.hpp"

#include "usher/model/formats/json_parser.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include <sstream>

namespace usher::model {
namespace json = boost::json;

namespace {

/// It starts with the time of the release, as kube-scheduler would leave it in place through a term of its
/// own.
constexpr std::string_view handover_annotation = "usher/handover";

std::optional<handover> decode_handover(const field& object) {
  std::istringstream words{object["metadata"]["annotations"][handover_annotation].string()};
  std::string released_at;
  handover found;
  words >> released_at >> found.pods >> found.resource_claims;
  const auto spec = object["spec"];
  const bool is_current = spec["holderIdentity"].text().empty() && spec["renewTime"].text() == released_at;
  return words && is_current && found.pods >= 0 && found.resource_claims >= 0 ? std::optional{found}
                                                                              : std::nullopt;
}

} // namespace

lease decode_lease(const field& object) {
  const auto spec = object["spec"];
  return {{spec["holderIdentity"].string(), spec["leaseDurationSeconds"].integer_in(0, INT32_MAX),
           spec["acquireTime"].string(), spec["renewTime"].string(),
           spec["leaseTransitions"].integer_in(0, INT32_MAX)},
          object["metadata"]["resourceVersion"].required_string(),
          object["metadata"]["uid"].string(),
          json::serialize(*object.json()),
          decode_handover(object)};
}

std::string encode_lease(const lease& value, std::string_view namespace_name, std::string_view name) {
  auto object =
    json::parse(value.source, {}, {.max_depth = max_nesting, .allow_invalid_utf8 = true}).as_object();
  const auto section = [&](std::string_view key) -> json::object& {
    return object[key].is_object() ? object[key].get_object() : object[key].emplace_object();
  };
  object["apiVersion"] = "coordination.k8s.io/v1";
  object["kind"] = "Lease";
  section("metadata")["namespace"] = namespace_name;
  section("metadata")["name"] = name;
  if (const auto& left = value.handover) {
    auto& annotations = section("metadata")["annotations"];
    (annotations.is_object() ? annotations.get_object() : annotations.emplace_object())[handover_annotation] =
      fmt::format("{} {} {}", value.spec.renew_time, left->pods, left->resource_claims);
  } else if (auto* annotations = section("metadata").if_contains("annotations");
             annotations != nullptr && annotations->is_object()) {
    annotations->get_object().erase(handover_annotation);
  }
  auto& spec = section("spec");
  spec["holderIdentity"] = value.spec.holder;
  spec["leaseDurationSeconds"] = value.spec.duration_seconds;
  spec["acquireTime"] = value.spec.acquire_time;
  spec["renewTime"] = value.spec.renew_time;
  spec["leaseTransitions"] = value.spec.transitions;
  return json::serialize(object);
}

} // namespace usher::model
