#include "usher/actors/cluster/api_cluster_actor.hpp"
#include "usher/actors/spawn.hpp"
#include "usher/cli/commands.hpp"
#include "usher/cli/connect.hpp"
#include "usher/cli/runtime.hpp"
#include "usher/cli/setup.hpp"
#include "usher/config/format.hpp"
#include "usher/plugins/stand_ins.hpp"

#include <caf/actor_system.hpp>
#include <caf/scoped_actor.hpp>
#include <fmt/format.h>

#include <fstream>
#include <unistd.h>

namespace usher::cli {
namespace {

void write_config(const std::string& path, const config::configuration& config,
                  const plugins::registry& plugins) {
  std::ofstream file{path};
  file << format_configuration(config, plugins) << std::flush;
  if (!file)
    throw model::input_error{fmt::format("--write-config-to: {} cannot be written: {}", path,
                                         std::generic_category().message(errno))};
}

void say_what_is_missing(const options& given, const config::configuration& config,
                         const actors::scheduler_settings& settings) {
  const auto& log = settings.log;
  if (config.election.leader_elect)
    log.warning("usher does not yet elect a leader: run exactly one scheduler for these profiles");
  if (!given.idle_flags.empty())
    log.warning("these flags have no effect: {}", fmt::join(given.idle_flags, ", "));
  for (const auto& rules : settings.profiles->all)
    if (const auto missing = stand_ins_of(rules); !missing.empty())
      log.info(0,
               "{}: usher does not yet have {}. Pods that need their filters stay pending, and their scores "
               "are left out",
               rules.scheduler_name, fmt::join(missing, ", "));
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

int serve(const actors::scheduler_settings& settings, const actors::api_access& access,
          const doorbell& bell) {
  runtime_config config;
  caf::actor_system system{config};
  const caf::scoped_actor self{system};
  const auto cluster = spawn_api_cluster(system, access, host_name());
  const auto scheduler = spawn_scheduler(system, settings, cluster);
  scheduler->attach_functor([&bell] { bell.ring(); });

  const bool asked_to_stop = bell.wait() == doorbell::caller::signal;
  if (asked_to_stop) {
    settings.log.info(0, "stopping");
    self->send(scheduler, messages::shut_down{});
    bell.wait(); // A second signal cuts this short.
  }
  self->send_exit(scheduler, caf::exit_reason::user_shutdown);
  self->send_exit(cluster, caf::exit_reason::user_shutdown);
  return asked_to_stop ? succeeded : fell_short;
}

} // namespace

int schedule(const options& given, const model::logger& log) {
  const auto config = configuration_of(given, log);
  settings_of(given, config, features_of(given),
              log); // A bad profile is reported before the server is needed.
  if (!given.write_config_to.empty()) {
    // With no server to ask, the oldest release gives a file that is valid for all of them.
    write_config(given.write_config_to, config,
                 plugins_of(given, features_of(given, {config::kube_version::oldest})));
    return succeeded;
  }

  const doorbell bell;
  const auto client = make_client(config.client, given.master, log);
  const auto version = given.emulated_version ? given.emulated_version : ask_version(*client, bell, log);
  if (!version)
    return succeeded;
  log.info(0, "usher {}, behaving as Kubernetes 1.{}", USHER_VERSION, version->minor);
  const auto enabled = features_of(given, *version);
  auto settings = settings_of(given, config, enabled, log);
  // Under a rate limit, an urgent pod should not wait behind more than about a second of bindings.
  if (config.client.qps > 0)
    settings.bind_window = static_cast<std::size_t>(
      std::clamp<double>(config.client.qps, 4, static_cast<double>(settings.bind_window)));
  say_what_is_missing(given, config, settings);
  return serve(settings, {client, enabled.pods, log}, bell);
}

} // namespace usher::cli
