#include "usher/config/policy.hpp"

#include "usher/config/extenders.hpp"
#include "usher/config/policy_names.hpp"
#include "usher/model/base/text_file.hpp"
#include "usher/model/decode.hpp"
#include "usher/model/formats/yaml.hpp"
#include "usher/plugins/legacy/resource_scores.hpp"

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace usher::config {
namespace {

namespace json = boost::json;
namespace names = policy_names;
using model::field;

constexpr std::string_view fit = plugins::node_resources_fit::name;
constexpr std::string_view by_fullness = plugins::most_requested::name;
constexpr std::string_view by_ratio = plugins::requested_to_capacity_ratio::name;

bool has(const auto& list, std::string_view name) {
  return std::ranges::find(list, name) != list.end();
}

template <class Table>
bool serves(const Table& table, std::string_view plugin) {
  return std::ranges::count(table, plugin, &Table::value_type::plugin) > 0;
}

template <class Table>
const typename Table::value_type& row_named(const field& name, const Table& table, std::string_view noun) {
  std::vector<std::string_view> known;
  for (const auto& row : table) {
    if (row.name == name.text())
      return row;
    known.push_back(row.name);
  }
  name.fail(fmt::format("{} is not a known {}; {}", model::quoted(name.text()), noun,
                        model::suggestion(name.text(), known, "remove it, or give it an argument")));
}

/// The one member of an entry's `argument`, or nothing if it has none.
std::optional<std::pair<std::string_view, field>> argument_of(const field& entry,
                                                              std::initializer_list<std::string_view> kinds) {
  entry["argument"].allow_only(kinds);
  auto given = entry["argument"].members();
  std::erase_if(given, [](const auto& member) { return !member.second; });
  if (given.size() > 1)
    entry["argument"].fail("has more than one member; give each an entry of its own");
  return given.empty() ? std::nullopt : std::optional{given.front()};
}

json::object named(std::string_view plugin) {
  return {{"name", plugin}};
}

class translator {
public:
  translated_policy run(const field& policy) && {
    if (policy["kind"].text() == "KubeSchedulerConfiguration")
      policy["kind"].fail("this is not a Policy; give it with --config");
    if (policy["kind"])
      policy["kind"].one_of({"Policy"});
    if (policy["apiVersion"])
      policy["apiVersion"].one_of({"v1", api_version});
    policy.allow_only({"apiVersion", "kind", "metadata", "predicates", "priorities", "extenders",
                       "hardPodAffinitySymmetricWeight", "alwaysCheckAllPredicates"});
    read_predicates(policy["predicates"]);
    read_priorities(policy["priorities"]);
    if (const auto weight = policy["hardPodAffinitySymmetricWeight"].integer_in(0, 100); weight != 0)
      args_["InterPodAffinity"]["hardPodAffinityWeight"] = weight;
    if (weights_.contains("PodTopologySpread")) // Spreading by default was SelectorSpread's job.
      args_["PodTopologySpread"]["defaultingType"] = "List";
    use_fit_for_one_strategy();

    result_.document = {{"apiVersion", api_version}, {"kind", "KubeSchedulerConfiguration"}};
    result_.document["profiles"].emplace_array().emplace_back(profile());
    if (auto extenders = respell_extenders(policy["extenders"]); !extenders.empty())
      result_.document["extenders"] = std::move(extenders);
    decode_extenders(field{json::value(result_.document)}["extenders"]); // The paths are the same.
    result_.runs_all_filters = policy["alwaysCheckAllPredicates"].boolean();
    return std::move(result_);
  }

private:
  void read_predicates(const field& list) {
    std::set<std::string_view> chosen;
    for (const auto& entry : list.items()) {
      entry.allow_only({"name", "argument", "order"}); // No release went by the order.
      entry["name"].required_string();
      const auto argument = argument_of(entry, {"labelsPresence", "serviceAffinity"});
      chosen.insert(argument ? read_predicate(argument->first, argument->second)
                             : row_named(entry["name"], names::predicates, "predicate").name);
    }
    for (const auto& [name, plugin, used] : names::predicates)
      if ((used == names::usage::always ||
           (list ? chosen.contains(name) : used == names::usage::by_default)) &&
          !has(filters_, plugin))
        filters_.push_back(plugin);
  }

  /// Returns the predicate that takes such an argument.
  std::string_view read_predicate(std::string_view kind, const field& argument) {
    model::decode_names(argument["labels"]);
    if (kind == "serviceAffinity") {
      argument.allow_only({"labels"});
      for (const auto& label : argument["labels"].items())
        append("ServiceAffinity", "affinityLabels", label);
      return "CheckServiceAffinity";
    }
    argument.allow_only({"labels", "presence"});
    for (const auto& label : argument["labels"].items())
      add_wish(label, argument["presence"].boolean(), "presentLabels", "absentLabels");
    return "CheckNodeLabelPresence";
  }

  void read_priorities(const field& list) {
    for (const auto& [name, plugin, weight] : names::priorities)
      if (!list && weight > 0)
        weights_[plugin] = weight;
    for (const auto& entry : list.items()) {
      entry.allow_only({"name", "weight", "argument"});
      const auto name = entry["name"].required_string();
      if (!entry["weight"])
        entry["weight"].fail("is missing; use 1 or more");
      const auto weight = entry["weight"].integer_in(1, INT32_MAX);
      if (const auto argument = argument_of(
            entry, {"labelPreference", "serviceAntiAffinity", "requestedToCapacityRatioArguments"}))
        read_priority(argument->first, argument->second, entry["weight"]);
      else if (const auto plugin = row_named(entry["name"], names::priorities, "priority").plugin;
               !plugin.empty())
        weights_[plugin] = weight;
      else
        result_.remarks.push_back(
          fmt::format("{}: {} gives every node the same score, so it is left out", entry.path(), name));
    }
  }

  void read_priority(std::string_view kind, const field& argument, const field& weight) {
    if (kind == "requestedToCapacityRatioArguments") {
      read_ratio(argument);
      weights_[by_ratio] = weight.integer();
      return;
    }
    if (!model::is_qualified_name(argument["label"].required_string()))
      argument["label"].fail(model::quoted(argument["label"].text()) + " is not a label key");
    if (kind == "labelPreference") {
      argument.allow_only({"label", "presence"});
      add_wish(argument["label"], argument["presence"].boolean(), "presentLabelsPreference",
               "absentLabelsPreference");
      add_share("NodeLabel", weight);
    } else {
      argument.allow_only({"label"});
      append("ServiceAffinity", "antiAffinityLabelsPreference", argument["label"]);
      add_share("ServiceAffinity", weight);
    }
  }

  void read_ratio(const field& argument) {
    argument.allow_only({"shape", "resources"});
    if (args_.contains(by_ratio))
      argument.fail("is given twice; keep one of the two");
    plugins::read_shape(argument["shape"]);
    const plugins::scored_resources checked{argument["resources"], 100};
    json::object strategy{{"type", "RequestedToCapacityRatio"}};
    strategy["requestedToCapacityRatio"].emplace_object()["shape"] = *argument["shape"].json();
    if (argument["resources"])
      strategy["resources"] = *argument["resources"].json();
    args_[by_ratio]["scoringStrategy"] = std::move(strategy);
  }

  void append(std::string_view plugin, std::string_view key, const field& label) {
    args_[plugin].emplace(key, json::array{}).first->value().as_array().emplace_back(label.text());
  }

  void add_wish(const field& label, bool is_wanted, std::string_view present, std::string_view absent) {
    if (const auto* opposite = args_["NodeLabel"].if_contains(is_wanted ? absent : present);
        opposite != nullptr && std::ranges::count(opposite->as_array(), *label.json()) > 0)
      label.fail(model::quoted(label.text()) + " is to be both present and absent; keep one of the two");
    append("NodeLabel", is_wanted ? present : absent, label);
  }

  /// The plugin scores the mean over its labels, so its weight is the sum of theirs, which have to be equal.
  void add_share(std::string_view plugin, const field& weight) {
    if (const auto share = shares_.try_emplace(plugin, weight.integer()).first->second;
        share != weight.integer())
      weight.fail(fmt::format("differs from that of an earlier entry with such an argument; use {}", share));
    weights_[plugin] += weight.integer();
    if (weights_[plugin] > INT32_MAX)
      weight.fail("makes the sum of such entries too large; lower them");
  }

  /// So the result needs no plugin of usher's own, unless the Policy combines strategies.
  void use_fit_for_one_strategy() {
    for (const auto plugin : {by_fullness, by_ratio}) {
      if (weights_.contains(fit) || !weights_.contains(plugin))
        continue;
      weights_[fit] = weights_.extract(plugin).mapped();
      if (const auto given = args_.extract(plugin))
        args_[fit] = given.mapped();
      else
        args_[fit] = json::parse(plugin == by_ratio ? plugins::requested_to_capacity_ratio::default_args
                                                    : plugins::most_requested::default_args)
                       .as_object();
    }
  }

  /// What a Policy has no say in, such as preemption and devices, stays as it is by default.
  json::object profile() const {
    json::object points;
    const auto put = [&](std::string_view point, std::string_view list, json::object item) {
      auto& choices = points.emplace(point, json::object{}).first->value().as_object();
      choices.emplace(list, json::array{}).first->value().as_array().emplace_back(std::move(item));
    };
    for (const auto plugin : names::modern_plugins)
      if (!has(filters_, plugin) && !weights_.contains(plugin))
        put("multiPoint", "disabled", named(plugin));

    for (const auto plugin : filters_) {
      put("filter", "enabled", named(plugin));
      if (!has(names::modern_plugins, plugin)) // Or else it would run after all the others.
        put("multiPoint", "enabled", named(plugin));
      if (!weights_.contains(plugin) && serves(names::priorities, plugin))
        put("preScore", "disabled", named(plugin));
    }
    put("score", "disabled", named("*"));
    for (const auto& [plugin, weight] : weights_) {
      put("score", "enabled", {{"name", plugin}, {"weight", weight}});
      if (has(names::modern_plugins, plugin) && !has(filters_, plugin) && serves(names::predicates, plugin))
        for (const auto* point : {"preFilter", "filter"})
          put(point, "disabled", named(plugin));
    }

    json::object result{{"schedulerName", profile_config{}.scheduler_name}, {"plugins", std::move(points)}};
    for (const auto& [plugin, args] : args_)
      result.emplace("pluginConfig", json::array{})
        .first->value()
        .as_array()
        .emplace_back(json::object{{"name", plugin}, {"args", args}});
    return result;
  }

  std::vector<std::string_view> filters_;
  std::map<std::string_view, std::int64_t> weights_;
  std::map<std::string_view, std::int64_t> shares_;
  std::map<std::string_view, json::object> args_;
  translated_policy result_;
};

} // namespace

translated_policy translate_policy(const field& policy) {
  return translator{}.run(policy);
}

translated_policy load_policy(const std::string& path, std::optional<std::string> text) {
  if (!text)
    text = model::within(path, [&] { return model::text_file{path}.read_all(model::max_small_file_bytes); });
  translated_policy result;
  model::within_file(path, *text, "Policy", [&] {
    const auto document = model::parse_document(*text, "Policy");
    result = translate_policy(field{document});
  });
  return result;
}

void apply_policy(const translated_policy& policy, configuration& config) {
  auto& own = config.profiles.front();
  const auto has_choices = [](const point_choices& point) {
    return !point.enabled.empty() || !point.disabled.empty();
  };
  if (config.profiles.size() > 1 || !own.args.empty() || !config.extenders.empty() ||
      std::ranges::any_of(own.plugins, has_choices))
    throw model::input_error{
      config.source + ": has several profiles, or plugins or extenders of its own, and so cannot go with a "
                      "Policy; merge in what `usher config convert` prints"};
  auto translated = decode_configuration(field{json::value(policy.document)});
  own.plugins = std::move(translated.profiles.front().plugins);
  own.args = std::move(translated.profiles.front().args);
  config.extenders = std::move(translated.extenders);
  config.runs_all_filters = policy.runs_all_filters;
}

} // namespace usher::config
