#include "usher/actors/settings.hpp"

#include "usher/actors/extender_client.hpp"
#include "usher/plugins/built_in.hpp"

namespace usher::actors {

scheduler_settings settings_for(const config::configuration& config, const plugins::registry& more_plugins,
                                const plugins::features& enabled, const model::logger& log) {
  auto known = plugins::built_in_plugins(enabled);
  add_plugins(known, more_plugins);
  const auto connect = [&](const plugins::extender_config& extender) {
    return open_extender_client(extender, log);
  };
  return {.profiles = build_profiles(config, known, enabled, {log, connect}),
          .queue = {.initial_backoff = config.pod_initial_backoff,
                    .max_backoff = config.pod_max_backoff,
                    .pop_from_backoff = enabled.pop_from_backoff},
          .log = log,
          .move_store = {config.election.resource_namespace, config.election.resource_name + "-moves"}};
}

void check_decoding(const model::decode_options& running, const plugins::profile_set& next) {
  if (!running.kept.covers(next.decoding.kept))
    throw model::input_error{
      "a new plugin or extender reads parts of objects that have not been kept, such as "
      "annotations; restart usher, or undo the change"};
  if (next.decoding.reads_scheduling_group && !running.reads_scheduling_group)
    throw model::input_error{"GangScheduling reads the schedulingGroup of pods, which has not been kept; "
                             "restart usher, or undo the change"};
}

} // namespace usher::actors
