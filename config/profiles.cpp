#include "usher/config/profiles.hpp"

#include "usher/config/other_load_plugins.hpp"
#include "usher/model/formats/yaml.hpp"
#include "usher/plugins/extenders/extender_plugin.hpp"
#include "usher/plugins/gangs/gang_plugin.hpp"
#include "usher/plugins/rebalancing/rebalancing.hpp"
#include "usher/plugins/runtime/guard.hpp"

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace usher::config {
namespace {

using plugins::extension_point;
using plugins::plugin_id;
using plugins::registration;

[[noreturn]] void fail(std::string_view place, std::string_view problem) {
  throw model::input_error{fmt::format("{}: {}", place, problem)};
}

bool disables(const point_choices& choices, std::string_view name) {
  return std::ranges::any_of(choices.disabled, [&](const auto& each) { return each == name || each == "*"; });
}

bool lists(const std::vector<plugin_choice>& choices, const std::string& name) {
  return std::ranges::find(choices, name, &plugin_choice::name) != choices.end();
}

void check_unique(const std::vector<plugin_choice>& choices) {
  for (auto each = choices.begin(); each != choices.end(); ++each)
    if (std::ranges::find(choices, each->name, &plugin_choice::name) != each)
      fail(each->place, model::quoted(each->name) + " is already registered here; keep one of the two");
}

std::vector<std::string> ignored_resources(std::span<const plugins::extender> extenders) {
  std::vector<std::string> names;
  for (const auto& extender : extenders)
    for (const auto& [name, is_ignored] : extender.config.resources)
      if (is_ignored)
        names.push_back(name);
  return names;
}

class profile_builder {
public:
  profile_builder(const profile_config& source, const plugins::registry& known,
                  const plugins::features& enabled, std::span<const plugins::extender> extenders,
                  const model::logger& log)
    : source_(source), known_(known), enabled_(enabled), extenders_(extenders), log_(log),
      multi_point_(merge_multi_point(known, source.plugins[multi_point])) {
    // Or else NodeResourcesFit would leave a resource to a plugin that is not there.
    const std::string allocator = "DynamicResources";
    const auto& filters = source.plugins[static_cast<std::size_t>(extension_point::filter)];
    if (!lists(filters.enabled, allocator) &&
        (!lists(multi_point_, allocator) || disables(filters, allocator)))
      enabled_.devices.extended_resources = enabled_.devices.scores_extended_resources = false;
  }

  plugins::profile build(const std::string& place) && {
    result_.scheduler_name = source_.scheduler_name;
    for (const auto& choices : source_.plugins)
      check_unique(choices.enabled);
    for (std::size_t point = 0; point < multi_point; ++point)
      fill(static_cast<extension_point>(point));
    for (const auto& entry : known_) // Args are checked even if their plugin is off.
      if (std::ranges::count(source_.args, entry.name, &plugin_args::name) >
          std::ranges::count(result_.instances, entry.name, &plugins::profile::instance::name))
        make(entry);

    spare_gang_plugin_from_sorting();
    if (result_.placement_generate.size() > 1)
      fail(place + ".plugins.placementGenerate",
           fmt::format("{} plugins are enabled; disable all but one", result_.placement_generate.size()));
    if (result_.queue_sort.size() != 1)
      fail(place + ".plugins.queueSort",
           fmt::format("{} plugins are enabled; enable exactly one", result_.queue_sort.size()));
    if (result_.bind.empty())
      fail(place + ".plugins.bind", "no plugin is enabled; enable at least one, such as DefaultBinder");
    return std::move(result_);
  }

private:
  /// The point's own entries that override multiPoint come first, then multiPoint's, then its other entries.
  void fill(extension_point point) {
    const auto& own = source_.plugins[static_cast<std::size_t>(point)];
    const auto inherits = [&](const plugin_choice& choice) {
      return lists(multi_point_, choice.name) && !disables(own, choice.name);
    };
    for (const auto& choice : own.enabled)
      if (inherits(choice))
        enable(choice, point);
    for (const auto& choice : multi_point_)
      if (result_.extends(instance_of(choice), point) && inherits(choice) && !lists(own.enabled, choice.name))
        enable(choice, point);
    for (const auto& choice : own.enabled)
      if (!inherits(choice))
        enable(choice, point);
  }

  /// Coscheduling is on by default, so it sorts the queue only if it is named and nothing else does.
  void spare_gang_plugin_from_sorting() {
    const auto is_named = [&](plugin_id id) {
      return lists(source_.plugins[multi_point].enabled, result_.name_of(id)) ||
             lists(source_.plugins[static_cast<std::size_t>(extension_point::queue_sort)].enabled,
                   result_.name_of(id));
    };
    std::erase_if(result_.queue_sort, [&, is_alone = result_.queue_sort.size() == 1](const auto& each) {
      return dynamic_cast<const plugins::gang_plugin*>(each.plugin) != nullptr &&
             !(is_alone && is_named(each.id));
    });
  }

  void enable(const plugin_choice& choice, extension_point point) {
    const auto id = instance_of(choice);
    if (!result_.extends(id, point))
      fail(choice.place,
           fmt::format("plugin {} does not extend {}; remove it here, or enable it under multiPoint",
                       model::quoted(choice.name), point_keys[static_cast<std::size_t>(point)]));
    result_.enable(id, point,
                   choice.weight != 0
                     ? choice.weight
                     : std::ranges::find(known_, choice.name, &registration::name)->implied_weight);
  }

  plugin_id instance_of(const plugin_choice& choice) {
    auto& instances = result_.instances;
    const auto made = std::ranges::find(instances, choice.name, &plugins::profile::instance::name);
    if (made != instances.end())
      return static_cast<plugin_id>(made - instances.begin());
    const auto entry = std::ranges::find(known_, choice.name, &registration::name);
    if (entry == known_.end())
      fail(choice.place,
           fmt::format("plugin {} does not exist; {}", model::quoted(choice.name), advice(choice.name)));
    if (instances.size() + (extenders_.empty() ? 0 : 1) == plugins::max_plugins)
      fail(choice.place, fmt::format("a profile can have at most {} plugins", plugins::max_plugins));
    instances.push_back(make(*entry));
    return static_cast<plugin_id>(instances.size() - 1);
  }

  std::string advice(std::string_view unknown) const {
    if (unknown == "NodeResourcesLeastAllocated" || unknown == "NodeResourcesMostAllocated" ||
        unknown == "RequestedToCapacityRatio")
      return "set the scoringStrategy of NodeResourcesFit instead";
    if (auto instead = advice_on_load_plugin(unknown, source_))
      return std::move(*instead);
    if (unknown == "DeferredPodScheduling")
      return "usher preempts for no resize, so remove it";
    std::vector<std::string_view> names;
    for (const auto& entry : known_)
      names.emplace_back(entry.name);
    return model::suggestion(unknown, names,
                             "load its file with --plugin, have the host register it, or remove it");
  }

  plugins::profile::instance make(const registration& entry) const {
    const auto given = std::ranges::find(source_.args, entry.name, &plugin_args::name);
    const auto place = given == source_.args.end() ? "" : given->place;
    try {
      const auto args = args_for(entry, given == source_.args.end() ? "{}" : given->json);
      if (!entry.is_trusted && entry.default_args.empty() && !args.get_object().empty())
        fail(place, model::quoted(entry.name) + " takes no args; remove them");
      auto made = entry.make(model::field{args, place}, enabled_);
      if (!made)
        throw std::logic_error{"its factory gave nothing"};
      auto instance = entry.is_trusted ? plugins::profile::instance{entry.name, std::move(made)}
                                       : guard(entry.name, std::move(made), log_);
      instance.kinds = entry.kinds(model::field{args, place}, enabled_);
      return instance;
    } catch (const model::input_error& error) {
      if (place.empty())
        fail("the args of " + model::quoted(entry.name), error.what());
      throw;
    } catch (...) {
      fail("the plugin " + model::quoted(entry.name) + " cannot be made", plugins::describe_exception());
    }
  }

  boost::json::value args_for(const registration& entry, std::string_view given) const {
    auto args = boost::json::parse(entry.default_args.empty() ? "{}" : entry.default_args);
    const auto overrides = boost::json::parse(given, {}, {.max_depth = 1000, .allow_invalid_utf8 = true});
    for (const auto& member : overrides.as_object())
      args.as_object()[member.key()] = member.value();
    // As in kube-scheduler, these replace the plugin's own list.
    if (const auto names = ignored_resources(extenders_); entry.name == "NodeResourcesFit" && !names.empty())
      args.as_object()["ignoredResources"] = boost::json::array(names.begin(), names.end());
    return args;
  }

  const profile_config& source_;
  const plugins::registry& known_;
  plugins::features enabled_;
  std::span<const plugins::extender> extenders_;
  const model::logger& log_;
  std::vector<plugin_choice> multi_point_;
  plugins::profile result_;
};

/// The name and args of a profile's QueueSort plugin.
std::pair<std::string, std::string> queue_order(const profile_config& source, const plugins::profile& built) {
  const auto& name = built.name_of(built.queue_sort.front().id);
  const auto args = std::ranges::find(source.args, name, &plugin_args::name);
  return {name, args == source.args.end() ? "{}" : args->json};
}

model::extras extras_of(const plugins::profile_set& profiles, const plugins::registry& known) {
  model::extras wanted;
  for (const auto& profile : profiles.all) {
    for (const auto& entry : known)
      if (std::ranges::count(profile.instances, entry.name, &plugins::profile::instance::name) > 0)
        wanted.add(entry.reads);
    for (const auto& extender : plugins::extender_plugin::extenders_of(profile))
      wanted.add(extras_for(extender.config));
  }
  return wanted;
}

model::kind_table kinds_of(const plugins::profile_set& profiles) {
  model::kind_list wanted;
  for (const auto& profile : profiles.all)
    for (std::size_t id = 0; id < profile.instances.size(); ++id)
      if (profile.runs(static_cast<plugin_id>(id)))
        std::ranges::copy(profile.instances[id].kinds, std::back_inserter(wanted));
  return model::kind_table{std::move(wanted)};
}

void no_line(const std::string& /*verb*/, const std::string& /*body*/,
             const std::function<void(plugins::extender_reply)>& on_reply) {
  on_reply({.problem = "this scheduler was given no way to connect to extenders", .was_sent = false});
}

/// A profile_config without the array, which `model::wire` cannot carry.
struct portable_profile {
  std::string scheduler_name;
  std::optional<std::int32_t> percentage_of_nodes_to_score;
  std::vector<point_choices> plugins;
  std::vector<plugin_args> args;
};

struct serialized_profiles {
  std::vector<portable_profile> profiles;
  plugins::features enabled;
  std::vector<std::string> plugins;
  bool has_extenders = false;
  std::vector<std::string> ignored_resources;
  bool runs_all_filters = false;
};

std::vector<std::string> names_in(const plugins::registry& known) {
  std::vector<std::string> names;
  std::ranges::transform(known, std::back_inserter(names), &plugins::registration::name);
  return names;
}

void require_same_plugins(const std::vector<std::string>& theirs, const std::vector<std::string>& ours) {
  const auto only_in = [](std::vector<std::string> names, const std::vector<std::string>& others) {
    std::erase_if(names, [&](const auto& name) { return std::ranges::count(others, name) > 0; });
    return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
  };
  if (theirs != ours)
    throw model::input_error{
      fmt::format("the plugins differ (only in the scheduler: {}; only in the worker: {}); "
                  "run the same program on both sides, with the same --plugin files in the same order",
                  only_in(theirs, ours), only_in(ours, theirs))};
}

} // namespace

std::vector<plugin_choice> merge_multi_point(const plugins::registry& known, const point_choices& choices) {
  std::vector<plugin_choice> merged;
  for (const auto& entry : known)
    if (entry.default_weight && !disables(choices, entry.name))
      merged.push_back({entry.name, *entry.default_weight});
  for (const auto& choice : choices.enabled) {
    const auto replaced = std::ranges::find(merged, choice.name, &plugin_choice::name);
    (replaced == merged.end() ? merged.emplace_back() : *replaced) = choice;
  }
  return merged;
}

plugins::profiles_ptr build_profiles(const configuration& config, const plugins::registry& known,
                                     const plugins::features& enabled, const profile_services& given) {
  auto profiles = std::make_shared<plugins::profile_set>();
  std::vector<plugins::extender> extenders;
  model::within_file(config.source, config.source_text, configuration_kind, [&] {
    for (const auto& each : config.extenders)
      extenders.push_back({each, model::within(fmt::format("extenders[{}]", extenders.size()), [&] {
                             return given.connect && each.is_called() ? given.connect(each) : no_line;
                           })});
    for (const auto& source : config.profiles) {
      const auto place = fmt::format("profiles[{}]", profiles->all.size());
      auto& built = profiles->all.emplace_back(
        profile_builder{source, known, enabled, extenders, given.log}.build(place));
      if (!extenders.empty())
        plugins::extender_plugin::join(
          built, extenders, source.percentage_of_nodes_to_score.value_or(config.percentage_of_nodes_to_score),
          given.log);
      built.runs_all_filters = config.runs_all_filters;
      built.nominates_before_binding = enabled.nominates_before_binding;
      if (queue_order(source, built) != queue_order(config.profiles.front(), profiles->all.front()))
        fail(place + ".plugins.queueSort",
             "differs from that of profiles[0]; all profiles share one queue, so "
             "give them the same plugin and args");
      if (const auto own = plugins::rebalancing::of(built); own && own != plugins::rebalancing::of(*profiles))
        fail(place + ".pluginConfig", "Rebalancing has other settings than in an earlier profile; one plan "
                                      "serves all profiles, so give them the same args, with hotUtilization");
    }
  });
  profiles->decoding = enabled.pods;
  profiles->decoding.kept.add(extras_of(*profiles, known));
  profiles->decoding.kinds = kinds_of(*profiles);
  for (const auto& each : profiles->all)
    profiles->decoding.reads_scheduling_group |=
      plugins::gang_plugin::of(each, model::resource::pod_groups).has_value();

  serialized_profiles steps{
    {}, enabled, names_in(known), !extenders.empty(), ignored_resources(extenders), config.runs_all_filters};
  for (const auto& [name, percentage, choices, args] : config.profiles)
    steps.profiles.push_back({name, percentage, {choices.begin(), choices.end()}, args});
  profiles->serialized = model::wire::encode(steps);
  return profiles;
}

plugins::profiles_ptr deserialize_profiles(std::string_view bytes, const registry_source& own_plugins,
                                           const model::logger& log) {
  const auto [profiles, enabled, their_plugins, has_extenders, ignored, runs_all_filters] =
    model::wire::decode<serialized_profiles>(bytes);
  const auto known = own_plugins(enabled);
  require_same_plugins(their_plugins, names_in(known));
  configuration config{
    .source = "the scheduler's configuration", .profiles = {}, .runs_all_filters = runs_all_filters};
  // A worker calls no extender, and is not told how to. One that stands for them all gives the same plugins.
  config.extenders.resize(has_extenders ? 1 : 0);
  for (const auto& name : ignored)
    config.extenders.at(0).resources.push_back({name, true});
  for (const auto& [name, percentage, choices, args] : profiles) {
    auto& profile = config.profiles.emplace_back(profile_config{name, percentage, {}, args});
    std::copy_n(choices.begin(), std::min(choices.size(), profile.plugins.size()), profile.plugins.begin());
  }
  return build_profiles(config, known, enabled, {log});
}

} // namespace usher::config
