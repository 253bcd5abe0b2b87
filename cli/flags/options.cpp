#include "usher/cli/flags/options.hpp"

#include "usher/cli/flags/flag_values.hpp"
#include "usher/cli/flags/manual.hpp"
#include "usher/cli/flags/scheduler_flags.hpp"
#include "usher/cli/flags/tool_flags.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace usher::cli {
namespace {

using model::input_error;

constexpr int max_shards = 256;

/// kubectl takes its own flags before the command too.
std::vector<std::string> with_command_first(std::vector<std::string> arguments) {
  auto each = arguments.begin();
  while (each != arguments.end()) {
    const auto name = each->substr(0, each->starts_with("-n") ? 2 : each->find('='));
    if (name != "-n" && name != "--namespace" && name != "--context" && name != "--kubeconfig")
      break;
    each += *each == name && each + 1 != arguments.end() ? 2 : 1;
  }
  if (each != arguments.end() &&
      (*each == "explain" || *each == "simulate" || *each == "rebalance" || *each == "snapshot"))
    std::rotate(arguments.begin(), each, each + 1);
  return arguments;
}

/// Rewrites the spellings that Go's flag package accepts and CLI11 does not. CLI11 takes them last first.
std::vector<std::string> for_cli11(const std::vector<std::string>& arguments) {
  std::vector<std::string> result;
  for (auto each : arguments) {
    const auto equals = std::min(each.size(), each.find('='));
    if (each.starts_with("--"))
      std::replace(each.begin(), each.begin() + static_cast<std::ptrdiff_t>(equals), '_', '-');
    const bool short_with_value = equals == 2 && each.size() > 2 && each[0] == '-';
    const bool empty_value = each.starts_with("--") && equals + 1 == each.size();
    if (short_with_value || empty_value)
      result.insert(result.end(), {each.substr(0, equals), each.substr(equals + 1)});
    else if (each.starts_with("--version=v"))
      result.push_back("--reported-" + each.substr(2));
    else if (each != "--version=false")
      result.push_back(each == "--version=raw" || each == "--version=true" ? "--version" : each);
  }
  std::ranges::reverse(result);
  return result;
}

class parser {
public:
  parser() {
    app_.set_version_flag("--version",
                          fmt::format("usher {} (for Kubernetes 1.{} to 1.{})", USHER_VERSION,
                                      config::kube_version::oldest, config::kube_version::newest));
    app_.require_subcommand(0, 1)->allow_extras();
    add_shared(app_);
    add_scheduler();
    add_tools();
    add_worker();
    add_config_tools();
    add_manuals();
  }

  std::optional<options> parse(const std::vector<std::string>& arguments) {
    try {
      app_.parse(for_cli11(with_command_first(arguments)));
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      refuse_extras();
      throw input_error{fmt::format("{}; see usher --help", error.what())};
    }
    refuse_extras();
    if (!wanted_manual_.empty()) {
      program_outline program;
      outline(app_, "usher", program);
      fmt::print("{}", wanted_manual_ == "man" ? format_man_page(program, USHER_VERSION)
                                               : format_completion(program, wanted_manual_));
      return std::nullopt;
    }
    if (result_.command == command::schedule || result_.command == command::worker)
      keep_flag_values(result_.command == command::worker ? *app_.get_subcommand("worker") : app_);
    return std::move(result_);
  }

private:
  using handler = flag::handler;

  /// Each occurrence is handled in turn, so the last one wins.
  static CLI::Option* on_each(CLI::Option* option, handler use) {
    return option->take_all()->each([name = option->get_name(), use = std::move(use)](
                                      const std::string& text) { model::within(name, [&] { use(text); }); });
  }

  static CLI::Option* add(CLI::App& app, const std::string& names, const char* type, const char* help,
                          handler use) {
    return on_each(app.add_option(names, CLI::callback_t{}, help)->type_name(type), std::move(use));
  }

  void add_scheduler_name(CLI::App& app) {
    add(app, "--scheduler-name", "NAME", "The name of the one profile", into(result_.scheduler_name));
  }

  void add_shared(CLI::App& app) {
    add_profile_flags(app);
    add_scheduler_name(app);
    add(app, "--shards", "N",
        "How many actors filter and score, each its share of the nodes; by default as many as pay",
        read_shards());
    add_logging(app);
  }

  /// These decide which plugins run, and so what is read.
  void add_profile_flags(CLI::App& app) {
    add(app, "--config", "FILE", "A KubeSchedulerConfiguration, in YAML or JSON", into(result_.config_file));
    add(app, "--policy-config-file", "FILE",
        "The Policy of an old kube-scheduler, for the plugins and extenders", into(result_.policy_file));
    add_plugin_files(app);
    add(app, "--emulated-version", "1.N",
        "The Kubernetes release to behave as; by default the server's, or the newest",
        [this](const auto& text) {
          if (text.empty())
            return;
          const auto asked = config::kube_version::parse(text).minor;
          result_.asks_for_older_version = asked < config::kube_version::oldest;
          result_.emulated_version = {std::max(asked, config::kube_version::oldest)};
        });
    add(app, "--feature-gates", "GATE=BOOL,...", "Kubernetes feature gates",
        [this](const auto& text) { config::parse_feature_gates(text, result_.feature_gates); });
  }

  void add_plugin_files(CLI::App& app) {
    add(app, "--plugin", "FILE.so", "Load the plugins of this file; may be repeated",
        [this](const auto& text) { result_.plugin_files.push_back(text); });
  }

  handler read_shards() {
    return [this](const auto& text) { result_.shards = to_integer(text, 1, max_shards); };
  }

  void add_logging(CLI::App& app) {
    add(app, "-v,--v", "LEVEL", "How much to log: 2 shows decisions, and 6 requests",
        into(result_.verbosity));
    add(app, "--logging-format", "text|json", "The form of log lines", [this](const auto& text) {
      if (text != "text" && text != "json")
        refuse(text, "text or json");
      result_.log_json = text == "json";
    });
  }

  static void add_all(CLI::App& app, std::vector<flag_group> groups) {
    for (auto& [title, flags] : groups) {
      for (auto& [name, type, help, use] : flags) {
        auto* option = type.empty() ? app.add_flag(name) : app.add_option(name, CLI::callback_t{});
        on_each(option, std::move(use))
          ->description(std::string{help})
          ->type_name(std::string{type})
          ->group(std::string{title});
      }
    }
  }

  void add_worker() {
    auto& worker =
      *app_.add_subcommand("worker", "Filter and score for a scheduler in another process")->footer("");
    // Its metrics are only counts, and it has no API server to ask about a token.
    worker.preparse_callback([this](std::size_t /*arguments*/) {
      result_.command = command::worker;
      result_.access.open_paths.emplace_back("/metrics");
    });
    add(worker, "--shards", "N", "How many threads filter and score, each its share of the nodes (1)",
        read_shards());
    add_plugin_files(worker);
    add_logging(worker);
    add_all(worker, worker_flags(result_));
    worker.get_option("--listen")->required();
    worker.get_option("--authentication-kubeconfig")->description("For reviewing tokens; by default none is");
    worker.get_option("--authorization-always-allow-paths")
      ->description("Open to all (/healthz,/readyz,/livez,/metrics)");
  }

  void add_config_tools() {
    auto& tools =
      *app_.add_subcommand("config", "Check a configuration, or convert a Policy")->require_subcommand(1);
    for (const auto& [name, help, which] :
         {std::tuple{"check", "Check a configuration or a Policy, and list its plugins and weights",
                     command::check_config},
          {"convert", "Print the KubeSchedulerConfiguration that a Policy comes to",
           command::convert_config}}) {
      auto& tool = *tools.add_subcommand(name, help);
      tool.callback([this, which = which] { result_.command = which; });
      tool.add_option("file", result_.subject_file, "The file, unless a flag names it; - is standard input");
      add_shared(tool);
    }
  }

  void add_manuals() {
    app_.add_subcommand("completion", "Print the completions for a shell")
      ->add_option("shell", wanted_manual_, "bash, zsh or fish")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
    app_.add_subcommand("man", "Print the man page")->callback([this] { wanted_manual_ = "man"; });
  }

  static void outline(const CLI::App& app, const std::string& path, program_outline& into) {
    command_outline own{path, app.get_description()};
    for (const auto* option : app.get_options(
           [](const CLI::Option* each) { return each->nonpositional() && !each->get_group().empty(); })) {
      auto& added = own.options.emplace_back(command_outline::option{
        {}, option->get_expected_min() == 0 ? "" : option->get_type_name(), option->get_description()});
      for (const auto& name : option->get_snames())
        added.names.push_back('-' + name);
      for (const auto& name : option->get_lnames())
        added.names.push_back("--" + name);
    }
    const auto subcommands = app.get_subcommands({});
    for (const auto* each : subcommands)
      own.subcommands.push_back(each->get_name());
    into.push_back(std::move(own));
    for (const auto* each : subcommands)
      outline(*each, path + ' ' + each->get_name(), into);
  }

  void add_scheduler() {
    add_all(app_, scheduler_flags(result_));
    add(app_, "--reported-version", "", "", [this](const auto& text) {
      result_.reported_version = text;
    })->group("");
  }

  CLI::App& add_tool(const char* name, const char* help, command which, std::vector<flag_group> flags) {
    auto& tool = *app_.add_subcommand(name, help)->footer("");
    tool.callback([this, which] { result_.command = which; });
    add_all(tool, std::move(flags));
    return tool;
  }

  void add_tools() {
    auto& explain =
      add_tool("explain", "Say where a pod goes, or why it is pending and what would make it fit",
               command::explain, explain_flags(result_));
    explain
      .add_option("pod", result_.subject,
                  "NAME, NAMESPACE/NAME or KIND/NAME; by default the one in the files")
      ->expected(0, 2);
    add_shared(explain);
    auto& simulate = add_tool("simulate", "Schedule a copy of a cluster, as it is or with changes",
                              command::simulate, simulate_flags(result_));
    add_shared(simulate);
    add_all(simulate, simulation_flags(result_));
    auto& rebalance =
      add_tool("rebalance", "Plan the moves that mend placements or empty nodes, and change nothing",
               command::rebalance, rebalance_flags(result_));
    add_profile_flags(rebalance);
    add_scheduler_name(rebalance);
    add_logging(rebalance);
    auto& snapshot = add_tool("snapshot", "Save what scheduling reads of a cluster, and nothing else",
                              command::snapshot, snapshot_flags(result_));
    snapshot.add_option("file", result_.snapshot_file, "Where to write it; by default standard output");
    add_profile_flags(snapshot);
    add_logging(snapshot);
  }

  void keep_flag_values(const CLI::App& app) {
    for (const auto* option : app.get_options())
      if (!option->get_group().empty() && option != app.get_help_ptr())
        for (const auto& name : option->get_lnames())
          result_.flag_values[name] = shown_value(
            result_, name, option->get_expected_min() == 0 ? "" : option->get_type_name(), option->results());
  }

  void refuse_extras() const {
    const auto extras = app_.remaining(true);
    if (extras.empty())
      return;
    const auto typed = extras.front().substr(0, extras.front().find('='));
    const auto* chosen = &app_;
    while (!chosen->get_subcommands().empty())
      chosen = chosen->get_subcommands().front();
    std::vector<std::string> known;
    for (const auto* tool : chosen->get_subcommands({}))
      if (!typed.starts_with('-'))
        known.push_back(tool->get_name());
    for (const auto* option : chosen->get_options())
      for (const auto& name : option->get_lnames())
        if (typed.size() > 2) // A single letter is close to too much.
          known.push_back("--" + name);
    throw input_error{
      fmt::format("unknown {} {}; {}", typed.starts_with('-') ? "flag" : "argument", model::quoted(typed),
                  model::suggestion(typed, std::vector<std::string_view>{known.begin(), known.end()},
                                    "see usher --help"))};
  }

  CLI::App app_{"A Kubernetes scheduler. With no subcommand it takes the place of kube-scheduler.", "usher"};
  options result_;
  std::string wanted_manual_; ///< `man`, or a shell.
};

} // namespace

std::optional<options> parse_options(const std::vector<std::string>& arguments) {
  return parser{}.parse(arguments);
}

} // namespace usher::cli
