#include "targets.hpp"
#include "usher/cli/options.hpp"
#include "usher/config/format.hpp"
#include "usher/config/profiles.hpp"
#include "usher/model/json_parser.hpp"
#include "usher/plugins/built_in.hpp"

#include <iostream>

namespace usher::fuzz {

void configuration(std::string_view input) {
  static const auto enabled = config::features_of({}, {});
  static const auto known = plugins::built_in_plugins(enabled);
  static model::json_parser parser;
  accepts([&] { config::kube_version::of_server(parser.parse(input)); });

  config::configuration given;
  const auto load = [&](std::string_view text) {
    given = config::load_configuration("input", std::string{text});
    build_profiles(given, known, enabled);
  };
  if (!accepts([&] { load(input); }))
    return;
  accepts([&] { check_leader_election(given.election); });
  for (const int minor : {config::kube_version::oldest, config::kube_version::newest})
    parser.parse(format_for_configz(given, known, {minor}));
  const auto written = format_configuration(given, known);
  const auto before = given;
  load(written);
  require(format_configuration(given, known) == written && accepts([&] { check_reloadable(before, given); }),
          "a configuration reads back as it was written");
}

/// Each line is an argument.
void options(std::string_view input) {
  std::vector<std::string> arguments;
  while (!input.empty()) {
    auto line = take_until(input, "\n");
    arguments.emplace_back(line.substr(0, line.find('\0')));
  }
  std::cout.setstate(std::ios::failbit); // For --help.
  accepts([&] {
    const auto given = cli::parse_options(arguments).value_or(cli::options{});
    config::features_of(given.emulated_version.value_or(config::kube_version{}), given.feature_gates);
    config::configuration changed;
    for (const auto& setting : given.settings)
      setting.apply(changed);
    check_leader_election(changed.election);
  });
}

} // namespace usher::fuzz
