#include "usher/config/rebalancing_flags.hpp"

#include "usher/plugins/rebalancing/rebalancing.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace usher::config {
namespace {

bool enables_rebalancing(const profile_config& profile) {
  return std::ranges::any_of(profile.plugins, [](const point_choices& each) {
    return std::ranges::count(each.enabled, plugins::rebalancing::name, &plugin_choice::name) > 0;
  });
}

} // namespace

void apply_flags(const rebalancing_flags& given, configuration& config) {
  namespace json = boost::json;
  const std::string name{plugins::rebalancing::name};
  const bool is_enabled = std::ranges::any_of(config.profiles, enables_rebalancing);
  for (auto& profile : config.profiles) {
    if (!is_enabled)
      profile.plugins[multi_point].enabled.push_back({name, 0, "--rebalance"});
    else if (!enables_rebalancing(profile))
      continue;
    const auto known = std::ranges::find(profile.args, name, &plugin_args::name);
    auto& own = known != profile.args.end() ? *known : profile.args.emplace_back(plugin_args{name, "{}"});
    auto args = json::parse(own.json, {}, {.max_depth = 1000, .allow_invalid_utf8 = true}).as_object();
    if (!given.goals.empty())
      args["goals"] = json::array(given.goals.begin(), given.goals.end());
    else if (!args.contains("goals") || args.at("goals") == json::array{})
      args["goals"] = json::array(plugins::goal_names.begin(), plugins::goal_names.end());
    if (given.moves_jobs)
      args["moveJobs"] = true;
    if (const auto percent = given.hot_percent)
      args["hotUtilization"] = json::object{{"cpu", *percent}, {"memory", *percent}};
    own.json = json::serialize(args);
  }
}

} // namespace usher::config
