#include "usher/config/extenders.hpp"

#include "usher/model/labels.hpp"
#include "usher/model/resource_list.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/json/value.hpp>

#include <algorithm>
#include <set>

namespace usher::config {
namespace {

namespace json = boost::json;
using namespace std::chrono_literals;
using model::field;
using plugins::extender_config;
using key_list = std::span<const std::string_view>;

constexpr auto extender_keys = std::to_array<std::string_view>(
  {"urlPrefix", "filterVerb", "prioritizeVerb", "preemptVerb", "bindVerb", "weight", "enableHTTPS",
   "tlsConfig", "httpTimeout", "nodeCacheCapable", "managedResources", "ignorable"});
constexpr auto tls_keys = std::to_array<std::string_view>(
  {"insecure", "serverName", "certFile", "keyFile", "caFile", "certData", "keyData", "caData"});
constexpr auto resource_keys = std::to_array<std::string_view>({"name", "ignoredByScheduler"});

constexpr auto longest_timeout = 1h;

std::string decode_verb(const field& source) {
  if (std::ranges::any_of(source.text(), [](unsigned char c) { return c <= ' ' || c > '~'; }))
    source.fail(model::quoted(source.text()) + " cannot be part of a URL; use a word such as filter");
  return source.string();
}

std::optional<plugins::extender_tls> decode_tls(const field& source) {
  source.allow_only(tls_keys);
  if (!source)
    return std::nullopt;
  return {{source["insecure"].boolean(), source["serverName"].string(), source["certFile"].string(),
           source["keyFile"].string(), source["caFile"].string(), source["certData"].string(),
           source["keyData"].string(), source["caData"].string()}};
}

extender_config decode_extender(const field& source) {
  source.allow_only(extender_keys);
  extender_config result{.url_prefix = source["urlPrefix"].string(),
                         .filter_verb = decode_verb(source["filterVerb"]),
                         .prioritize_verb = decode_verb(source["prioritizeVerb"]),
                         .preempt_verb = decode_verb(source["preemptVerb"]),
                         .bind_verb = decode_verb(source["bindVerb"]),
                         .weight = source["weight"].integer(),
                         .enables_https = source["enableHTTPS"].boolean(),
                         .tls = decode_tls(source["tlsConfig"].secret()),
                         .caches_nodes = source["nodeCacheCapable"].boolean(),
                         .is_ignorable = source["ignorable"].boolean()};
  if (result.is_called())
    source["urlPrefix"].required_string();
  if (!result.prioritize_verb.empty() && result.weight <= 0)
    source["weight"].fail("has to be above zero with a prioritizeVerb; use 1 or more");
  const auto timeout = source["httpTimeout"].time_span();
  if (timeout < 0s || timeout > longest_timeout)
    source["httpTimeout"].fail("is out of range; use up to 1h, or 0s for the default of 5s");
  if (timeout > 0s)
    result.timeout = timeout;
  return result;
}

json::object respell(const field& source, key_list keys) {
  json::object result;
  for (const auto& [key, value] : source.members()) {
    const auto known =
      std::ranges::find_if(keys, [&, &key = key](auto each) { return boost::iequals(each, key); });
    if (value)
      result[known == keys.end() ? key : *known] = *value.json(); // An unknown key is refused later, by name.
  }
  return result;
}

} // namespace

std::vector<extender_config> decode_extenders(const field& list) {
  std::vector<extender_config> extenders;
  std::set<std::string> managed;
  bool has_binder = false;
  for (const auto& source : list.items()) {
    auto& added = extenders.emplace_back(decode_extender(source));
    if (!added.bind_verb.empty() && std::exchange(has_binder, true))
      source["bindVerb"].fail("only one extender can bind; remove it from the others");
    for (const auto& item : source["managedResources"].items()) {
      item.allow_only(resource_keys);
      auto name = item["name"].required_string();
      if (!model::is_extended_resource(name))
        item["name"].fail(model::quoted(name) +
                          " is not an extended resource; use one such as example.com/gpu");
      if (!managed.insert(name).second)
        item["name"].fail(model::quoted(name) + " is managed twice; keep one of the two");
      added.resources.push_back({std::move(name), item["ignoredByScheduler"].boolean()});
    }
  }
  return extenders;
}

json::array format_extenders(std::span<const extender_config> extenders, secrets keys) {
  const auto without_defaults = [](const json::object& all) {
    json::object kept;
    for (const auto& [key, value] : all)
      if (value != "" && value != false && value != 0 && value != json::array{} && !value.is_null())
        kept[key] = value;
    return kept;
  };
  json::array list;
  for (const auto& each : extenders) {
    json::array resources;
    for (const auto& [name, is_ignored] : each.resources)
      resources.emplace_back(without_defaults({{"name", name}, {"ignoredByScheduler", is_ignored}}));
    json::value tls;
    if (const auto& given = each.tls)
      tls = without_defaults({{"insecure", given->insecure},
                              {"serverName", given->server_name},
                              {"certFile", given->cert_file},
                              {"keyFile", given->key_file},
                              {"caFile", given->ca_file},
                              {"certData", given->cert_data},
                              {"keyData", keys == secrets::shown ? given->key_data : ""},
                              {"caData", given->ca_data}});
    list.emplace_back(without_defaults({{"urlPrefix", each.url_prefix},
                                        {"filterVerb", each.filter_verb},
                                        {"prioritizeVerb", each.prioritize_verb},
                                        {"preemptVerb", each.preempt_verb},
                                        {"bindVerb", each.bind_verb},
                                        {"weight", each.weight},
                                        {"enableHTTPS", each.enables_https},
                                        {"tlsConfig", tls},
                                        {"httpTimeout", model::format_duration(each.timeout)},
                                        {"nodeCacheCapable", each.caches_nodes},
                                        {"managedResources", resources},
                                        {"ignorable", each.is_ignorable}}));
  }
  return list;
}

json::array respell_extenders(const field& list) {
  json::array result;
  for (const auto& source : list.items()) {
    auto extender = respell(source, extender_keys);
    extender.erase("apiVersion"); // Many files have it, though it has long meant nothing.
    if (const auto tls = source.in_any_case("tlsConfig"))
      extender["tlsConfig"] = respell(tls.secret(), tls_keys);
    if (const auto timeout = source.in_any_case("httpTimeout"); timeout && !timeout.json()->is_string())
      extender["httpTimeout"] = model::format_duration(model::duration{timeout.integer()});
    json::array resources;
    for (const auto& item : source.in_any_case("managedResources").items())
      resources.emplace_back(respell(item, resource_keys));
    if (!resources.empty())
      extender["managedResources"] = std::move(resources);
    result.emplace_back(std::move(extender));
  }
  return result;
}

} // namespace usher::config
