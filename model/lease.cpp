#include "usher/model/lease.hpp"

#include "usher/model/formats/json_parser.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace usher::model {
namespace json = boost::json;

lease decode_lease(const field& object) {
  const auto spec = object["spec"];
  return {{spec["holderIdentity"].string(), spec["leaseDurationSeconds"].integer_in(0, INT32_MAX),
           spec["acquireTime"].string(), spec["renewTime"].string(),
           spec["leaseTransitions"].integer_in(0, INT32_MAX)},
          object["metadata"]["resourceVersion"].required_string(),
          object["metadata"]["uid"].string(),
          json::serialize(*object.json())};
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
  auto& spec = section("spec");
  spec["holderIdentity"] = value.spec.holder;
  spec["leaseDurationSeconds"] = value.spec.duration_seconds;
  spec["acquireTime"] = value.spec.acquire_time;
  spec["renewTime"] = value.spec.renew_time;
  spec["leaseTransitions"] = value.spec.transitions;
  return json::serialize(object);
}

} // namespace usher::model
