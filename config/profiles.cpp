#include "usher/config/profiles.hpp"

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

class profile_builder {
public:
  profile_builder(const profile_config& source, const plugins::registry& known,
                  const plugins::features& enabled)
    : source_(source), known_(known), enabled_(enabled),
      multi_point_(merge_multi_point(known, source.plugins[multi_point])) {}

  plugins::profile build(const std::string& place) && {
    result_.scheduler_name = source_.scheduler_name;
    for (const auto& entry : known_) // Args are checked even if their plugin is off.
      if (std::ranges::count(source_.args, entry.name, &plugin_args::name) > 0)
        make(entry);
    for (const auto& choices : source_.plugins)
      check_unique(choices.enabled);
    for (std::size_t point = 0; point < multi_point; ++point)
      fill(static_cast<extension_point>(point));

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

  void enable(const plugin_choice& choice, extension_point point) {
    const auto id = instance_of(choice);
    if (!result_.extends(id, point))
      fail(choice.place,
           fmt::format("plugin {} does not extend {}; remove it here, or enable it under multiPoint",
                       model::quoted(choice.name), point_keys[static_cast<std::size_t>(point)]));
    result_.enable(id, point, choice.weight == 0 ? 1 : choice.weight);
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
    if (instances.size() == plugins::max_plugins)
      fail(choice.place, fmt::format("a profile can have at most {} plugins", plugins::max_plugins));
    instances.push_back({choice.name, make(*entry)});
    return static_cast<plugin_id>(instances.size() - 1);
  }

  std::string advice(std::string_view unknown) const {
    if (unknown == "NodeResourcesLeastAllocated" || unknown == "NodeResourcesMostAllocated" ||
        unknown == "RequestedToCapacityRatio")
      return "set the scoringStrategy of NodeResourcesFit instead";
    std::vector<std::string_view> names;
    for (const auto& entry : known_)
      names.emplace_back(entry.name);
    return model::suggestion(unknown, names, "remove it");
  }

  std::shared_ptr<const plugins::plugin> make(const registration& entry) const {
    auto args = boost::json::parse(entry.default_args.empty() ? "{}" : entry.default_args);
    const auto given = std::ranges::find(source_.args, entry.name, &plugin_args::name);
    if (given == source_.args.end())
      return entry.make(model::field{args}, enabled_);
    const auto overrides =
      boost::json::parse(given->json, {}, {.max_depth = 1000, .allow_invalid_utf8 = true});
    for (const auto& member : overrides.as_object())
      args.as_object()[member.key()] = member.value();
    return entry.make(model::field{args, given->place}, enabled_);
  }

  const profile_config& source_;
  const plugins::registry& known_;
  const plugins::features& enabled_;
  std::vector<plugin_choice> multi_point_;
  plugins::profile result_;
};

/// The name and args of a profile's QueueSort plugin.
std::pair<std::string, std::string> queue_order(const profile_config& source, const plugins::profile& built) {
  const auto& name = built.name_of(built.queue_sort.front().id);
  const auto args = std::ranges::find(source.args, name, &plugin_args::name);
  return {name, args == source.args.end() ? "{}" : args->json};
}

/// A profile_config without the array, which `model::wire` cannot carry.
struct portable_profile {
  std::string scheduler_name;
  std::optional<std::int32_t> percentage_of_nodes_to_score;
  std::vector<point_choices> plugins;
  std::vector<plugin_args> args;
};

struct recipe {
  std::vector<portable_profile> profiles;
  plugins::features enabled;
  std::vector<std::string> plugins;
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
                  "run the same program on both sides",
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
                                     const plugins::features& enabled) {
  auto profiles = std::make_shared<plugins::profile_set>();
  model::within(config.source, [&] {
    for (const auto& source : config.profiles) {
      const auto place = fmt::format("profiles[{}]", profiles->all.size());
      const auto& built = profiles->all.emplace_back(profile_builder{source, known, enabled}.build(place));
      if (queue_order(source, built) != queue_order(config.profiles.front(), profiles->all.front()))
        fail(place + ".plugins.queueSort",
             "differs from that of profiles[0]; all profiles share one queue, so "
             "give them the same plugin and args");
    }
  });
  recipe steps{{}, enabled, names_in(known)};
  for (const auto& [name, percentage, choices, args] : config.profiles)
    steps.profiles.push_back({name, percentage, {choices.begin(), choices.end()}, args});
  profiles->recipe = model::wire::encode(steps);
  return profiles;
}

plugins::profiles_ptr follow_recipe(std::string_view bytes, const registry_source& own_plugins) {
  const auto [profiles, enabled, their_plugins] = model::wire::decode<recipe>(bytes);
  const auto known = own_plugins(enabled);
  require_same_plugins(their_plugins, names_in(known));
  configuration config{.source = "the scheduler's configuration", .profiles = {}};
  for (const auto& [name, percentage, choices, args] : profiles) {
    auto& profile = config.profiles.emplace_back(profile_config{name, percentage, {}, args});
    std::copy_n(choices.begin(), std::min(choices.size(), profile.plugins.size()), profile.plugins.begin());
  }
  return build_profiles(config, known, enabled);
}

} // namespace usher::config
