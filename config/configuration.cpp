#include "usher/config/configuration.hpp"

#include "usher/config/extenders.hpp"
#include "usher/model/base/text_file.hpp"
#include "usher/model/formats/yaml.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::config {
namespace {

using model::field;

/// Zero and the empty string stand for the default, as they do in Go.
std::string text_or(const field& source, const std::string& fallback) {
  return source.text().empty() ? fallback : source.string();
}

model::duration span_or(const field& source, model::duration fallback) {
  return source.time_span() == 0s ? fallback : source.time_span();
}

leader_election decode_election(const field& source) {
  source.allow_only({"leaderElect", "leaseDuration", "renewDeadline", "retryPeriod", "resourceLock",
                     "resourceName", "resourceNamespace"});
  const leader_election usual;
  return {source["leaderElect"].boolean(usual.leader_elect),
          span_or(source["leaseDuration"], usual.lease_duration),
          span_or(source["renewDeadline"], usual.renew_deadline),
          span_or(source["retryPeriod"], usual.retry_period),
          text_or(source["resourceLock"], usual.resource_lock),
          text_or(source["resourceName"], usual.resource_name),
          text_or(source["resourceNamespace"], usual.resource_namespace)};
}

client_connection decode_client(const field& source) {
  source.allow_only({"kubeconfig", "qps", "burst", "contentType", "acceptContentTypes"});
  return {source["kubeconfig"].string(), source["qps"].number(), source["burst"].integer_in(0, INT32_MAX),
          text_or(source["contentType"], client_connection{}.content_type),
          source["acceptContentTypes"].string()};
}

point_choices decode_point(const field& source) {
  source.allow_only({"enabled", "disabled"});
  const auto decode_choice = [](const field& item) {
    item.allow_only({"name", "weight"});
    return plugin_choice{item["name"].required_string(), item["weight"].integer_in(0, INT32_MAX),
                         item.path()};
  };
  point_choices choices;
  for (const auto& item : source["enabled"].items())
    choices.enabled.push_back(decode_choice(item));
  for (const auto& item : source["disabled"].items())
    choices.disabled.push_back(decode_choice(item).name);
  return choices;
}

plugin_args decode_args(const field& source) {
  source.allow_only({"name", "args"});
  auto name = source["name"].required_string();
  const auto args = source["args"];
  boost::json::object own;
  for (const auto& [key, value] : args.members()) {
    if ((key == "apiVersion" || key == "kind") && name.find('/') != name.npos)
      continue; // A plugin with a domain has an API of its own.
    if (key == "apiVersion")
      value.one_of({api_version});
    else if (key == "kind")
      value.one_of({name + "Args"});
    else if (value)
      own[key] = *value.json();
  }
  return {std::move(name), boost::json::serialize(own), args.path()};
}

profile_config decode_profile(const field& source, bool is_only) {
  source.allow_only({"schedulerName", "percentageOfNodesToScore", "plugins", "pluginConfig"});
  profile_config profile;
  if (!is_only || source["schedulerName"])
    profile.scheduler_name = source["schedulerName"].required_string();
  if (const auto percentage = source["percentageOfNodesToScore"])
    profile.percentage_of_nodes_to_score = percentage.integer_in(0, 100);
  source["plugins"].allow_only(point_keys);
  for (std::size_t point = 0; point < point_keys.size(); ++point)
    profile.plugins[point] = decode_point(source["plugins"][point_keys[point]]);
  for (const auto& item : source["pluginConfig"].items()) {
    auto args = decode_args(item);
    if (std::ranges::count(profile.args, args.name, &plugin_args::name) > 0)
      item["name"].fail(model::quoted(args.name) + " is configured twice; merge the two entries");
    profile.args.push_back(std::move(args));
  }
  return profile;
}

std::vector<profile_config> decode_profiles(const field& list) {
  const auto items = list.items();
  std::vector<profile_config> profiles(items.empty() ? 1 : 0);
  for (const auto& item : items) {
    auto profile = decode_profile(item, items.size() == 1);
    if (std::ranges::count(profiles, profile.scheduler_name, &profile_config::scheduler_name) > 0)
      item["schedulerName"].fail(model::quoted(profile.scheduler_name) +
                                 " is taken; give each profile its own");
    profiles.push_back(std::move(profile));
  }
  return profiles;
}

} // namespace

configuration decode_configuration(const field& document) {
  if (document["kind"].text() == "Policy")
    document["kind"].fail("this is a Policy; give it with --policy-config-file");
  document["apiVersion"].one_of({api_version});
  document["kind"].one_of({"KubeSchedulerConfiguration"});
  document.allow_only({"apiVersion", "kind", "parallelism", "percentageOfNodesToScore",
                       "podInitialBackoffSeconds", "podMaxBackoffSeconds", "enableProfiling",
                       "enableContentionProfiling", "delayCacheUntilActive", "leaderElection",
                       "clientConnection", "profiles", "extenders"});

  const auto initial = document["podInitialBackoffSeconds"].integer_in(1, INT32_MAX, 1);
  const auto longest = document["podMaxBackoffSeconds"].integer_in(1, INT32_MAX, 10);
  if (longest < initial)
    document["podMaxBackoffSeconds"].fail(
      fmt::format("{} is below podInitialBackoffSeconds; use {} or more", longest, initial));
  return {.parallelism = document["parallelism"].integer_in(1, INT32_MAX, 16),
          .percentage_of_nodes_to_score = document["percentageOfNodesToScore"].integer_in(0, 100),
          .pod_initial_backoff = std::chrono::seconds{initial},
          .pod_max_backoff = std::chrono::seconds{longest},
          .enable_profiling = document["enableProfiling"].boolean(true),
          .enable_contention_profiling =
            document["enableContentionProfiling"].boolean(document["enableProfiling"].boolean(true)),
          .delay_cache_until_active = document["delayCacheUntilActive"].boolean(),
          .election = decode_election(document["leaderElection"]),
          .client = decode_client(document["clientConnection"]),
          .profiles = decode_profiles(document["profiles"]),
          .extenders = decode_extenders(document["extenders"])};
}

configuration load_configuration(const std::string& path, std::optional<std::string> text) {
  if (!text)
    text = model::within(path, [&] { return model::text_file{path}.read_all(model::max_small_file_bytes); });
  configuration result;
  model::within_file(path, *text, configuration_kind, [&] {
    const auto document = model::parse_document(*text, configuration_kind);
    result = decode_configuration(field{document});
  });
  result.source = path;
  result.source_text = std::move(*text);
  return result;
}

void check_leader_election(const leader_election& election) {
  const auto require = [&](bool holds, std::string_view key, std::string_view flag,
                           std::string_view problem) {
    if (election.leader_elect && !holds)
      throw model::input_error{fmt::format("leaderElection.{} (--leader-elect-{}): {}", key, flag, problem)};
  };
  require(election.retry_period > 0s, "retryPeriod", "retry-period", "is not above zero; raise it");
  require(election.renew_deadline > election.retry_period * 1.2, "renewDeadline", "renew-deadline",
          "is not above 1.2 times retryPeriod; raise it");
  require(election.lease_duration > election.renew_deadline, "leaseDuration", "lease-duration",
          "is not above renewDeadline; raise it");
  require(election.resource_lock == "leases", "resourceLock", "resource-lock",
          model::quoted(election.resource_lock) + " is not supported; use leases");
}

void check_reloadable(const configuration& running, const configuration& next) {
  const auto require = [](bool is_unchanged, std::string_view key) {
    if (!is_unchanged)
      throw model::input_error{
        fmt::format("{}: cannot change while usher runs; restart it, or undo the change", key)};
  };
  require(next.election == running.election, "leaderElection");
  require(next.client.kubeconfig == running.client.kubeconfig, "clientConnection.kubeconfig");
  require(next.delay_cache_until_active == running.delay_cache_until_active, "delayCacheUntilActive");
}

} // namespace usher::config
