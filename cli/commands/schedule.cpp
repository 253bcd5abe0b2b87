#include "usher/cli/commands/commands.hpp"
#include "usher/cli/daemon/service.hpp"
#include "usher/cli/daemon/setup.hpp"
#include "usher/config/format.hpp"

#include <fstream>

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

} // namespace

int schedule(const options& given, const model::logger& log) {
  if (given.is_shadow && !given.workers.empty())
    throw model::input_error{
      "--shadow judges in one thread, and has no use for --workers; remove one of the two"};
  if (given.is_shadow && !given.rebalancing.goals.empty())
    throw model::input_error{"--shadow writes nothing, and so moves no pod; usher rebalance shows the plan"};
  config_source source{given, log};
  // A bad profile is reported before the server is needed.
  settings_of(given, source.current(), features_of(given), log);
  for (const auto& [flag, why] : given.idle_flags)
    log.info(0, "{} has no effect: {}", flag, why);
  if (given.write_config_to.empty())
    return serve(given, source, log);
  if (source.current().runs_all_filters)
    log.warning("--write-config-to: alwaysCheckAllPredicates has no equivalent, and is left out");
  // With no server to ask, the oldest release gives a file that is valid for all of them.
  write_config(given.write_config_to, source.current(),
               plugins_of(given, features_of(given, {config::kube_version::oldest})));
  return succeeded;
}

} // namespace usher::cli
