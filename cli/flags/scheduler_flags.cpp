#include "usher/cli/flags/scheduler_flags.hpp"

#include "usher/apiclient/http/url.hpp"
#include "usher/cli/flags/tool_flags.hpp"
#include "usher/model/labels.hpp"

namespace usher::cli {
namespace {

using config::configuration;

/// A flag for a field of the configuration.
template <class Value>
flag setting(options& result, const std::string& name, std::string_view type, std::string_view help,
             Value& (*field)(configuration&)) {
  return {name, type, help, [&result, name, field](const std::string& text) {
            Value value{};
            read(text, value);
            result.settings.push_back({name, name.starts_with("--leader-elect"),
                                       [field, value](configuration& into) { field(into) = value; }});
          }};
}

/// A flag for something that only a Go program has.
flag of_go(options& result, const std::string& name, std::string_view type, std::string_view why) {
  return {name, type, why,
          [&result, name, why](const std::string& /*any*/) { result.idle_flags[name] = why; }};
}

std::string read_address(const std::string& text) {
  if (!text.empty() && apiclient::parse_ip(text).empty())
    refuse(text, "an IP address");
  return text.empty() ? actors::serving_settings{}.address : text;
}

int read_tls_version(const std::string& text) {
  for (int minor = 0; minor <= 3; ++minor)
    if (text == "VersionTLS1" + std::to_string(minor))
      return minor;
  if (!text.empty())
    refuse(text, "VersionTLS10 to VersionTLS13");
  return actors::tls_settings{}.min_minor_version;
}

actors::key_pair_files read_named_pair(const std::string& text) {
  const auto colon = std::min(text.size(), text.find(':'));
  const auto files = split(text.substr(0, colon));
  auto names = split(text.substr(std::min(text.size(), colon + 1)));
  if (files.size() != 2 || (colon < text.size() && names.empty()))
    refuse(text, "CERTIFICATE,KEY or CERTIFICATE,KEY:NAME,...");
  return {files[0], files[1], std::move(names)};
}

/// `metric,label=a,b`, or several of those. Quotes mean nothing, as no name or value has a `=`.
void read_allowed_values(std::string text, actors::metric_rules& into) {
  const auto typed = text;
  std::erase_if(text, [](char c) { return c == '"' || c == '\''; });
  const auto parts = split(text);
  std::vector<std::string>* values = nullptr;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (const auto equals = at + 1 < parts.size() ? parts[at + 1].find('=') : text.npos;
        equals != text.npos) {
      const auto& metric = parts[at++];
      values =
        &(into.allowed_values[metric + ',' + parts[at].substr(0, equals)] = {parts[at].substr(equals + 1)});
    } else if (values != nullptr) {
      values->push_back(parts[at]);
    } else {
      refuse(typed, "METRIC,LABEL=VALUE,...");
    }
  }
}

/// Only a listener may leave the host out, or let the system choose the port.
std::string read_host_and_port(const std::string& text, bool is_listener) {
  const auto [host, port] = apiclient::split_host_port(text);
  const auto number = model::parse_integer(port).value_or(-1);
  if (number < (is_listener ? 0 : 1) || number > UINT16_MAX || (host.empty() && !is_listener) ||
      host.find_first_of("/@[] ") != host.npos)
    refuse(text, "HOST:PORT, with an IPv6 address in brackets");
  return apiclient::join_host_port(std::string{host}, std::to_string(number));
}

// clang-format off

/// `first` is the flag that says where the other side is.
flag_group shard_flags(options& result, flag first) {
  auto& files = result.shard_files;
  return {"Workers", {
    std::move(first),
    {"--shard-ca-file", "FILE", "Who signs leaders' and workers' certificates, and no others", into(files.authorities)},
    {"--shard-cert-file", "FILE", "This side's certificate and its chain", into(files.certificate)},
    {"--shard-key-file", "FILE", "Its key", into(files.key)}}};
}

flag_group leader_flags(options& result) {
  return shard_flags(result,
    {"--workers", "HOST:PORT,...", "Filter and score there. A name stands for all the addresses that it has",
     [&result](const auto& text) {
       for (const auto& each : split(text))
         result.workers.push_back(read_host_and_port(each, false));
     }});
}

flag_group general_flags(options& result) {
  return {"Options", {
    {"--master", "URL", "The API server's address, in place of the kubeconfig's", into(result.master)},
    {"--write-config-to", "FILE", "Write the completed configuration and exit", into(result.write_config_to)},
    {"--pod-max-in-unschedulable-pods-duration", "DURATION",
     "When a rejected pod is tried again although nothing has changed (5m)", into(result.max_parked)},
    {"--rebalance", "GOAL,...", "Evict and move pods, for some of spread, load, consolidate and defragment",
     into_goals(result)},
    {"--shadow", "", "Write nothing, and judge the bindings of the cluster's own scheduler", into(result.is_shadow)},
    {"--shadow-window", "DURATION", "How far apart the two may see a change, for it to be a race (10s)",
     into(result.shadow_window)},
    {"--log-text-split-stream", "", "Write lines of information to standard output", into(result.splits_text_log)},
    {"--log-json-split-stream", "", "The same with --logging-format=json", into(result.splits_json_log)}}};
}

flag_group client_flags(options& result) {
  return {"Ignored if --config is given", {
    setting(result, "--kubeconfig", "FILE", "How to reach the API server; by default a pod's own credentials",
            +[](configuration& c) -> auto& { return c.client.kubeconfig; }),
    setting(result, "--kube-api-content-type", "TYPE", "application/json, in place of protobuf",
            +[](configuration& c) -> auto& { return c.client.content_type; }),
    setting(result, "--kube-api-qps", "RATE", "Requests a second; by default usher adapts to the server",
            +[](configuration& c) -> auto& { return c.client.qps; }),
    setting(result, "--kube-api-burst", "N", "Requests at once under that limit (100)",
            +[](configuration& c) -> auto& { return c.client.burst; })}};
}

flag_group election_flags(options& result) {
  return {"Leader election", {
    setting(result, "--leader-elect", "", "Schedule only while holding a Lease (true)",
            +[](configuration& c) -> auto& { return c.election.leader_elect; }),
    setting(result, "--leader-elect-lease-duration", "DURATION", "How long a standby waits for a renewal (15s)",
            +[](configuration& c) -> auto& { return c.election.lease_duration; }),
    setting(result, "--leader-elect-renew-deadline", "DURATION", "How long the leader tries to renew (10s)",
            +[](configuration& c) -> auto& { return c.election.renew_deadline; }),
    setting(result, "--leader-elect-retry-period", "DURATION", "The time between renewals (2s)",
            +[](configuration& c) -> auto& { return c.election.retry_period; }),
    setting(result, "--leader-elect-resource-lock", "TYPE", "Only leases will do",
            +[](configuration& c) -> auto& { return c.election.resource_lock; }),
    setting(result, "--leader-elect-resource-name", "NAME", "The Lease's name (kube-scheduler)",
            +[](configuration& c) -> auto& { return c.election.resource_name; }),
    setting(result, "--leader-elect-resource-namespace", "NAME", "Its namespace (kube-system)",
            +[](configuration& c) -> auto& { return c.election.resource_namespace; })}};
}

flag_group serving_flags(actors::serving_settings& serving) {
  auto& tls = serving.tls;
  return {"HTTPS", {
    {"--bind-address", "IP", "Where to listen (all addresses)",
     [&serving](const auto& text) { serving.address = read_address(text); }},
    {"--secure-port", "PORT", "The port, or 0 for none (10259)",
     [&serving](const auto& text) { serving.port = to_integer(text, 0, UINT16_MAX); }},
    {"--permit-port-sharing", "", "Let other processes listen on the same port", into(serving.shares_port)},
    {"--tls-cert-file", "FILE", "The certificate and its chain; by default one is made", into(tls.main.certificate)},
    {"--tls-private-key-file", "FILE", "Its key", into(tls.main.key)},
    {"--cert-dir", "FOLDER", "Where to keep a certificate that is made", into(tls.folder)},
    {"--tls-sni-cert-key", "CERT,KEY[:NAME,...]", "Another certificate, for some server names; may be repeated",
     [&tls](const auto& text) { tls.by_name.push_back(read_named_pair(text)); }},
    {"--tls-min-version", "VERSION", "VersionTLS10 to VersionTLS13 (VersionTLS12)",
     [&tls](const auto& text) { tls.min_minor_version = read_tls_version(text); }},
    {"--tls-cipher-suites", "NAME,...", "The suites for TLS 1.2 and below", into(tls.cipher_suites)},
    {"--tls-curve-preferences", "NUMBER,...", "The curves for the key exchange, such as 29 for X25519",
     [&tls](const auto& text) {
       for (const auto& each : split(text))
         tls.curves.push_back(to_integer(each, 0, UINT16_MAX));
     }}}};
}

flag_group access_flags(options& result) {
  auto& access = result.access;
  auto& proxy = access.proxy;
  return {"Callers of the HTTPS port", {
    {"--authentication-kubeconfig", "FILE", "For reviewing tokens; by default a pod's own credentials",
     into(result.authentication_kubeconfig)},
    {"--authorization-kubeconfig", "FILE", "For reviewing access; likewise", into(result.authorization_kubeconfig)},
    {"--authorization-always-allow-paths", "PATH,...", "Open to all (/healthz,/readyz,/livez)", into(access.open_paths)},
    {"--client-ca-file", "FILE", "Who signs clients' certificates; by default the cluster says",
     into(access.client_ca_file)},
    {"--authentication-skip-lookup", "", "Do not ask the cluster for that", into(access.skips_lookup)},
    {"--authentication-tolerate-lookup-failure", "", "Start even if it cannot be asked (true)",
     into(result.tolerates_lookup_failure)},
    {"--authentication-token-webhook-cache-ttl", "DURATION", "How long a token's review is kept (10s)",
     into(access.token_lifetime)},
    {"--authorization-webhook-cache-authorized-ttl", "DURATION", "How long a permission is kept (10s)",
     into(access.allowance_lifetime)},
    {"--authorization-webhook-cache-unauthorized-ttl", "DURATION", "How long a refusal is kept (10s)",
     into(access.refusal_lifetime)},
    {"--requestheader-client-ca-file", "FILE", "Who signs front proxies' certificates", into(access.proxy_ca_file)},
    {"--requestheader-allowed-names", "NAME,...", "The common names that those may have", into(proxy.allowed_names)},
    {"--requestheader-username-headers", "HEADER,...", "(x-remote-user)", into(proxy.username_headers)},
    {"--requestheader-uid-headers", "HEADER,...", "(none)", into(proxy.uid_headers)},
    {"--requestheader-group-headers", "HEADER,...", "(x-remote-group)", into(proxy.group_headers)},
    {"--requestheader-extra-headers-prefix", "PREFIX,...", "(x-remote-extra-)", into(proxy.extra_prefixes)}}};
}

flag_group metric_flags(options& result) {
  auto& rules = result.metrics;
  return {"Metrics", {
    {"--disabled-metrics", "NAME,...", "Leave these out",
     [&rules](const auto& text) { for (auto& name : split(text)) rules.disabled.insert(std::move(name)); }},
    {"--allow-metric-labels", "METRIC,LABEL=VALUE,...", "Show that label's other values as \"unexpected\"",
     [&rules](const auto& text) { read_allowed_values(text, rules); }},
    {"--allow-metric-labels-manifest", "FILE", "The same as a YAML mapping, unless that flag is given",
     into(result.metric_labels_file)}}};
}

flag_group go_flags(options& result) {
  const auto stored = [&result](const flag& real) {
    return flag{real.name, real.type, real.help, [&result, real](const std::string& text) {
                  real.use(text);
                  result.idle_flags[real.name] = real.help;
                }};
  };
  constexpr auto no_profiler = "usher has no Go profiler; use perf";
  constexpr auto no_http2 = "usher serves HTTP/1.1 only";
  constexpr auto no_buffer = "usher writes each log line at once";
  return {"Accepted for kube-scheduler's sake", {
    stored(setting(result, "--profiling", "", no_profiler,
                   +[](configuration& c) -> auto& { return c.enable_profiling; })),
    stored(setting(result, "--contention-profiling", "", no_profiler,
                   +[](configuration& c) -> auto& { return c.enable_contention_profiling; })),
    of_go(result, "--disable-http2-serving", "", no_http2),
    of_go(result, "--http2-max-streams-per-connection", "N", no_http2),
    of_go(result, "--permit-address-sharing", "", "usher always sets SO_REUSEADDR"),
    of_go(result, "--show-hidden-metrics-for-version", "1.N", "usher hides no metric"),
    of_go(result, "--min-compatibility-version", "1.N", "no rule of scheduling depends on it"),
    of_go(result, "--log-flush-frequency", "DURATION", no_buffer),
    of_go(result, "--log-json-info-buffer-size", "SIZE", no_buffer),
    of_go(result, "--log-text-info-buffer-size", "SIZE", no_buffer),
    of_go(result, "--vmodule", "FILE=LEVEL,...", "usher has no Go files; use -v")}};
}

// clang-format on

} // namespace

std::vector<flag_group> scheduler_flags(options& result) {
  return {general_flags(result), client_flags(result), election_flags(result), serving_flags(result.serving),
          access_flags(result),  metric_flags(result), leader_flags(result),   go_flags(result)};
}

std::vector<flag_group> worker_flags(options& result) {
  const flag listen{"--listen", "HOST:PORT", "Where leaders connect; with no host, on all addresses",
                    [&result](const auto& text) { result.listen = read_host_and_port(text, true); }};
  return {shard_flags(result, listen), serving_flags(result.serving), access_flags(result),
          metric_flags(result)};
}

std::vector<flag_group> simulation_flags(options& result) {
  return {leader_flags(result)};
}

} // namespace usher::cli
