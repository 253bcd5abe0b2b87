#include "usher/cli/options.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace usher::cli {
namespace {

using config::configuration;
using model::input_error;

constexpr int max_shards = 256;

// kube-scheduler's flags for its HTTPS server, its metrics and Go's logging.
// clang-format off
constexpr auto idle_options = std::to_array<const char*>({
  "allow-metric-labels", "allow-metric-labels-manifest", "authentication-kubeconfig",
  "authentication-token-webhook-cache-ttl", "authorization-always-allow-paths", "authorization-kubeconfig",
  "authorization-webhook-cache-authorized-ttl", "authorization-webhook-cache-unauthorized-ttl", "bind-address",
  "cert-dir", "client-ca-file", "disabled-metrics", "http2-max-streams-per-connection", "log-flush-frequency",
  "log-json-info-buffer-size", "log-text-info-buffer-size", "requestheader-allowed-names",
  "requestheader-client-ca-file", "requestheader-extra-headers-prefix", "requestheader-group-headers",
  "requestheader-uid-headers", "requestheader-username-headers", "secure-port",
  "show-hidden-metrics-for-version", "tls-cert-file", "tls-cipher-suites", "tls-min-version",
  "tls-private-key-file", "tls-sni-cert-key", "vmodule"});
constexpr auto idle_switches = std::to_array<const char*>({
  "authentication-skip-lookup", "authentication-tolerate-lookup-failure", "disable-http2-serving",
  "log-json-split-stream", "log-text-split-stream", "permit-address-sharing", "permit-port-sharing"});
// clang-format on

[[noreturn]] void refuse(const std::string& text, std::string_view wanted) {
  throw input_error{fmt::format("found {}; use {}", model::quoted(text), wanted)};
}

int to_integer(const std::string& text, int lowest, int highest) {
  const auto number = model::parse_integer(text);
  if (!number || *number < lowest || *number > highest)
    refuse(text, fmt::format("a whole number from {} to {}", lowest, highest));
  return static_cast<int>(*number);
}

/// Reads a value of a configuration field's type.
void read(const std::string& text, std::string& into) {
  into = text;
}

void read(const std::string& text, std::int32_t& into) {
  into = to_integer(text, 0, INT32_MAX);
}

void read(const std::string& text, bool& into) {
  const auto value = model::parse_boolean(text);
  if (!value)
    refuse(text, "true or false");
  into = *value;
}

void read(const std::string& text, double& into) {
  if (!CLI::detail::lexical_cast(text, into) || !std::isfinite(into))
    refuse(text, "a number");
}

void read(const std::string& text, model::duration& into) {
  const auto value = model::parse_duration(text);
  if (!value || std::chrono::abs(*value) > std::chrono::years{10})
    refuse(text, "a duration such as 15s or 1m30s");
  into = *value;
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
    else
      result.push_back(each == "--version=raw" ? "--version" : each);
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
    auto& explain = add_tool("explain", "Show how every node fares for one pod", command::explain);
    explain.add_option("pod", result_.pod, "The pod, as NAMESPACE/NAME")->required();
    add_tool("simulate", "Schedule the pending pods of a cluster in files", command::simulate);
  }

  std::optional<options> parse(const std::vector<std::string>& arguments) {
    try {
      app_.parse(for_cli11(arguments));
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      refuse_extras();
      throw input_error{fmt::format("{}; see usher --help", error.what())};
    }
    refuse_extras();
    return std::move(result_);
  }

private:
  using handler = std::function<void(const std::string&)>;

  /// Each occurrence is handled in turn, so the last one wins.
  static CLI::Option* on_each(CLI::Option* option, handler use) {
    return option->take_all()->each([name = option->get_name(), use = std::move(use)](
                                      const std::string& text) { model::within(name, [&] { use(text); }); });
  }

  static CLI::Option* add(CLI::App& app, const std::string& names, const char* type, const char* help,
                          handler use) {
    return on_each(app.add_option(names, CLI::callback_t{}, help)->type_name(type), std::move(use));
  }

  template <class Value>
  static void add_value(CLI::App& app, const char* name, const char* type, const char* help, Value& into) {
    add(app, name, type, help, [&into](const std::string& text) { read(text, into); });
  }

  /// A flag for a field of the configuration.
  template <class Value>
  void add_setting(const std::string& flag, const char* type, const char* help,
                   Value& (*field)(configuration&)) {
    const auto use = [this, flag, field](const std::string& text) {
      Value value{};
      read(text, value);
      result_.settings.push_back({flag, flag.starts_with("--leader-elect"),
                                  [field, value](configuration& into) { field(into) = value; }});
    };
    auto* option = std::is_same_v<Value, bool> ? on_each(app_.add_flag(flag)->description(help), use)
                                               : add(app_, flag, type, help, use);
    option->group(flag.starts_with("--leader-elect")
                    ? "Leader election (checked and stored, but not yet performed)"
                    : "Ignored if --config is given");
  }

  void add_shared(CLI::App& app) {
    add_value(app, "--config", "FILE", "A KubeSchedulerConfiguration, in YAML or JSON", result_.config_file);
    add_value(app, "--scheduler-name", "NAME", "The name of the one profile", result_.scheduler_name);
    add(app, "--emulated-version", "1.N",
        "The Kubernetes release to behave as; by default the server's, or the newest",
        [this](const auto& text) { result_.emulated_version = config::kube_version::parse(text); });
    add(app, "--feature-gates", "GATE=BOOL,...", "Kubernetes feature gates",
        [this](const auto& text) { config::parse_feature_gates(text, result_.feature_gates); });
    add(app, "--shards", "N",
        "How many actors filter and score, each its share of the nodes; by default as many as pay",
        [this](const auto& text) { result_.shards = to_integer(text, 1, max_shards); });
    add_value(app, "-v,--v", "LEVEL", "How much to log: 2 shows decisions, and 6 requests",
              result_.verbosity);
    add(app, "--logging-format", "text|json", "The form of log lines", [this](const auto& text) {
      if (text != "text" && text != "json")
        refuse(text, "text or json");
      result_.log_json = text == "json";
    });
  }

  void add_scheduler() {
    add_value(app_, "--master", "URL", "The API server's address, in place of the kubeconfig's",
              result_.master);
    add_value(app_, "--write-config-to", "FILE", "Write the completed configuration and exit",
              result_.write_config_to);
    add_value(app_, "--pod-max-in-unschedulable-pods-duration", "DURATION",
              "When a rejected pod is tried again although nothing has changed (5m)", result_.max_parked);
    // clang-format off
    add_setting("--kubeconfig", "FILE", "How to reach the API server; by default a pod's own credentials",
                +[](configuration& c) -> auto& { return c.client.kubeconfig; });
    add_setting("--kube-api-qps", "RATE", "Requests a second; by default usher adapts to the server",
                +[](configuration& c) -> auto& { return c.client.qps; });
    add_setting("--kube-api-burst", "N", "Requests at once under that limit (100)",
                +[](configuration& c) -> auto& { return c.client.burst; });
    add_setting("--kube-api-content-type", "TYPE", "Stored; usher always speaks JSON",
                +[](configuration& c) -> auto& { return c.client.content_type; });
    add_setting("--profiling", "", "Stored; it concerns Go",
                +[](configuration& c) -> auto& { return c.enable_profiling; });
    add_setting("--contention-profiling", "", "Stored; it concerns Go",
                +[](configuration& c) -> auto& { return c.enable_contention_profiling; });
    add_setting("--leader-elect", "", "(true)",
                +[](configuration& c) -> auto& { return c.election.leader_elect; });
    add_setting("--leader-elect-lease-duration", "DURATION", "(15s)",
                +[](configuration& c) -> auto& { return c.election.lease_duration; });
    add_setting("--leader-elect-renew-deadline", "DURATION", "(10s)",
                +[](configuration& c) -> auto& { return c.election.renew_deadline; });
    add_setting("--leader-elect-retry-period", "DURATION", "(2s)",
                +[](configuration& c) -> auto& { return c.election.retry_period; });
    add_setting("--leader-elect-resource-lock", "TYPE", "(leases)",
                +[](configuration& c) -> auto& { return c.election.resource_lock; });
    add_setting("--leader-elect-resource-name", "NAME", "(kube-scheduler)",
                +[](configuration& c) -> auto& { return c.election.resource_name; });
    add_setting("--leader-elect-resource-namespace", "NAME", "(kube-system)",
                +[](configuration& c) -> auto& { return c.election.resource_namespace; });
    // clang-format on
    for (const auto* name : idle_options)
      make_idle(app_.add_option(std::string{"--"} + name, CLI::callback_t{}));
    for (const auto* name : idle_switches)
      make_idle(app_.add_flag(std::string{"--"} + name));
    app_.footer(
      "kube-scheduler's flags for serving, authentication and metrics are accepted, and have no effect.");
  }

  void make_idle(CLI::Option* option) {
    on_each(option->group(""), [this, flag = option->get_name()](const std::string& text) {
      if (flag != "--secure-port" || to_integer(text, 0, UINT16_MAX) != 0)
        result_.idle_flags.push_back(flag);
    });
  }

  CLI::App& add_tool(const char* name, const char* help, command which) {
    auto& tool = *app_.add_subcommand(name, help)->footer("");
    tool.callback([this, which] { result_.command = which; });
    add(tool, "-f,--filename", "FILE",
        "Nodes and pods, as JSON or YAML; may be repeated, and - is standard input",
        [this](const auto& text) { result_.files.push_back(text); })
      ->required();
    add(tool, "-o,--output", "json", "The form for programs; the default is for people",
        [this](const auto& text) {
          if (text != "json")
            refuse(text, "json");
          result_.output_json = true;
        });
    add_shared(tool);
    return tool;
  }

  void refuse_extras() const {
    const auto extras = app_.remaining(true);
    if (extras.empty())
      return;
    const auto typed = extras.front().substr(0, extras.front().find('='));
    std::vector<std::string> known{"explain", "simulate"};
    const auto tools = app_.get_subcommands();
    for (const auto* option : (tools.empty() ? &app_ : tools.front())->get_options())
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
};

} // namespace

std::optional<options> parse_options(const std::vector<std::string>& arguments) {
  return parser{}.parse(arguments);
}

} // namespace usher::cli
