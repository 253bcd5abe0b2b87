#include "usher/cli/daemon/setup.hpp"

#include "usher/config/policy.hpp"
#include "usher/plugins/built_in.hpp"

#include <fmt/format.h>

#include <fstream>
#include <sched.h>

namespace usher::cli {
namespace {

constexpr std::size_t most_shards_by_default = 16;

/// The cores that this process may run on, within its container's CPU limit.
std::size_t usable_cores() {
  cpu_set_t allowed{};
  std::size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  std::ifstream limit{"/sys/fs/cgroup/cpu.max"};
  if (std::size_t quota = 0, period = 0; limit >> quota >> period && period > 0)
    cores = std::min(cores, quota / period);
  return std::max<std::size_t>(1, cores);
}

} // namespace

config::configuration configuration_of(const options& given, const model::logger& log, config_texts texts) {
  const bool has_file = !given.config_file.empty();
  auto config = has_file ? config::load_configuration(given.config_file, std::move(texts.config))
                         : config::configuration{};
  for (const auto& [flag, overrides_file, apply] : given.settings) {
    if (overrides_file || !has_file)
      apply(config);
    else if (!given.idle_flags.contains(flag))
      log.info(0, "{} is ignored, because --config is given", flag);
  }
  model::within(has_file ? config.source : "flags", [&] { check_leader_election(config.election); });

  if (!given.policy_file.empty()) {
    const auto policy = config::load_policy(given.policy_file, std::move(texts.policy));
    apply_policy(policy, config);
    config.source = given.policy_file;
    config.source_text.clear();
    for (const auto& remark : policy.remarks)
      log.info(0, "{}: {}", given.policy_file, remark);
  }
  if (!given.scheduler_name.empty()) {
    if (config.profiles.size() > 1)
      throw model::input_error{
        fmt::format("--scheduler-name: {} has {} profiles; name them there, without this flag", config.source,
                    config.profiles.size())};
    config.profiles.front().scheduler_name = given.scheduler_name;
  }
  if (given.command == command::rebalance || !given.rebalancing.goals.empty())
    apply_flags(given.rebalancing, config);
  if (given.asks_for_older_version)
    log.warning("--emulated-version: usher behaves as 1.{}, which is the oldest that it knows",
                config::kube_version::oldest);
  config::log_remarks_on(given.feature_gates, log);
  return config;
}

plugins::features features_of(const options& given, config::kube_version fallback) {
  return config::features_of(given.emulated_version.value_or(fallback), given.feature_gates);
}

plugins::registry plugins_of(const options& given, const plugins::features& enabled) {
  auto all = plugins::built_in_plugins(enabled);
  add_plugins(all, given.more_plugins);
  return all;
}

actors::scheduler_settings settings_of(const options& given, const config::configuration& config,
                                       const plugins::features& enabled, const model::logger& log) {
  auto settings = actors::settings_for(config, given.more_plugins, enabled, log);
  settings.shards = given.shards ? *given.shards : std::min(usable_cores(), most_shards_by_default);
  settings.adapts_shards = !given.shards;
  settings.has_shard_threads = true;
  settings.queue.max_parked = given.max_parked;
  settings.workers = given.workers;
  return settings;
}

std::optional<actors::transport_settings> transport_of(const options& given, const model::logger& log) {
  if (given.command != command::worker && given.workers.empty())
    return std::nullopt;
  return {{std::make_shared<actors::shard_credentials>(given.shard_files, log), USHER_VERSION, log}};
}

} // namespace usher::cli
