#include "usher/apiclient/writes/moves_config_map.hpp"

#include "usher/apiclient/http/body_parser.hpp"
#include "usher/model/base/input_error.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <fmt/core.h>

namespace usher::apiclient {
namespace json = boost::json;
namespace {

constexpr std::string_view key_of_moves = "moves.json";

std::string path_of(const model::config_map_name& place) {
  return fmt::format("/api/v1/namespaces/{}/configmaps/{}", escape(place.namespace_name), escape(place.name));
}

json::value json_of(const model::stored_move& move) {
  json::object requests;
  move.request.for_each([&](std::string_view resource, std::int64_t amount) { requests[resource] = amount; });
  return {{"namespace", move.namespace_name},
          {"name", move.name},
          {"uid", move.uid},
          {"from", move.from},
          {"to", move.to},
          {"goal", move.goal},
          {"why", move.why},
          {"schedulerName", move.scheduler_name},
          {"ownerKind", move.owner_kind},
          {"ownerName", move.owner_name},
          {"replicas", move.replicas},
          {"priority", move.priority},
          {"amounts", std::move(requests)},
          {"neighbours", json::value_from(move.neighbours)}};
}

std::string text_of(const model::stored_moves& moves) {
  json::array under_way;
  for (const auto& each : moves.under_way)
    under_way.push_back(json_of(each));
  return json::serialize(
    json::object{{"underWay", std::move(under_way)}, {"replacements", json::value_from(moves.replacements)}});
}

model::stored_move move_in(const model::field& source) {
  model::stored_move found{.uid = source["uid"].required_string(),
                           .namespace_name = source["namespace"].required_string(),
                           .name = source["name"].required_string(),
                           .scheduler_name = source["schedulerName"].string(),
                           .owner_kind = source["ownerKind"].required_string(),
                           .owner_name = source["ownerName"].string(),
                           .replicas = source["replicas"].integer_in(0, INT32_MAX),
                           .priority = source["priority"].integer_in(INT32_MIN, INT32_MAX),
                           .from = source["from"].string(),
                           .to = source["to"].required_string(),
                           .goal = source["goal"].string(),
                           .why = source["why"].string(),
                           .neighbours = source["neighbours"].strings()};
  for (const auto& [resource, amount] : source["amounts"].members()) {
    if (amount.integer() < 0)
      amount.fail("is negative");
    found.request.add(resource, amount.integer());
  }
  return found;
}

model::stored_moves moves_in(std::string_view text) {
  json::error_code error;
  const auto parsed = json::parse(text, error);
  if (error)
    throw model::input_error{fmt::format("{}: {}", key_of_moves, error.message())};
  const model::field source{parsed};
  model::stored_moves found{.replacements = source["replacements"].strings()};
  for (const auto& each : source["underWay"].items())
    found.under_way.push_back(move_in(each));
  return found;
}

} // namespace

request request_to_read(const model::read_moves& what) {
  return {"GET", path_of(what.place)};
}

/// Of the requests that create an object, only a server-side apply has its name in the path. It leaves alone
/// the fields of other managers.
request request_to_store(const model::store_moves& what) {
  json::object metadata{{"name", what.place.name}, {"namespace", what.place.namespace_name}};
  json::object body{{"apiVersion", "v1"}, {"kind", "ConfigMap"}};
  const bool only_creates = what.resource_version.empty();
  if (!only_creates) {
    metadata["resourceVersion"] = what.resource_version;
    body["data"] = json::object{{key_of_moves, text_of(what.moves)}};
  }
  body["metadata"] = std::move(metadata);
  return {"PATCH",
          path_of(what.place) + "?force=true&fieldManager=" + (only_creates ? "usher-create" : "usher"),
          json::serialize(body), "application/apply-patch+yaml"};
}

model::write_result with_moves(model::write_result answer, std::string_view body) {
  if (!answer.succeeded())
    return answer;
  const auto found = std::make_shared<model::moves_config_map>();
  try {
    body_parser parser;
    const auto source = parser.parse(body, "ConfigMap");
    found->resource_version = source["metadata"]["resourceVersion"].required_string();
    found->moves = moves_in(source["data"][key_of_moves].text("{}"));
  } catch (const model::input_error& error) {
    if (found->resource_version.empty())
      return {.message = error.what(), .unknown = true};
    found->problem = error.what();
  }
  answer.moves = found;
  return answer;
}

} // namespace usher::apiclient
