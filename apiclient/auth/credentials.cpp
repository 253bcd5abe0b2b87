#include "usher/apiclient/auth/credentials.hpp"

#include "usher/apiclient/auth/subprocess.hpp"
#include "usher/apiclient/http/encoding.hpp"
#include "usher/model/formats/field.hpp"

#include <unistd.h>

namespace usher::apiclient {
namespace {

using namespace std::chrono_literals;
using model::input_error;

constexpr auto token_period = 1min;
constexpr auto tls_period = 5s;

std::string bearer(const std::string& token) {
  return token.empty() ? "" : header("Authorization", "Bearer " + token);
}

/// Copies the file's text, if there is a file, and adds its path to `paths`.
void read_again(std::optional<model::followed_file>& file, std::string& into, std::string& paths) {
  if (!file)
    return;
  if (file->refresh() && file->text().empty()) // It would mean the system's roots, or no certificate.
    throw input_error{file->path() + ": is empty; put the PEM text there"};
  if (!file->text().empty())
    into = file->text();
  paths += (paths.empty() ? "" : " and ") + file->path();
}

command command_for(const exec_plugin& plugin) {
  command result{.arguments = plugin.arguments,
                 .is_interactive = plugin.mode != interactive_mode::never && isatty(STDIN_FILENO) == 1};
  for (char** variable = environ; *variable != nullptr; ++variable)
    result.environment.emplace_back(*variable);
  result.environment = exec_environment(plugin, std::move(result.environment), result.is_interactive);
  if (result.is_interactive)
    result.time_limit = 5min;
  if (!plugin.install_hint.empty())
    result.remedy_if_missing = plugin.install_hint;
  return result;
}

std::optional<std::chrono::seconds> lifetime_of(const exec_credential& given) {
  const auto today = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  return given.expiry ? std::optional{std::chrono::seconds{*given.expiry - today}} : std::nullopt;
}

} // namespace

credentials::credentials(endpoint server, model::logger log, hooks owner)
  : server_(std::move(server)), log_(std::move(log)),
    owner_(std::move(owner)), settings_{server_.ca, server_.skip_verification, server_.client_certificate,
                                        server_.client_key} {
  const auto now = std::chrono::steady_clock::now();
  if (server_.tls || (server_.proxy && server_.proxy->scheme == "https"))
    tls_ = make_tls_context(settings_);
  if (tls_ && (server_.ca_file || server_.client_certificate_file || server_.client_key_file))
    tls_due_ = now + tls_period;
  if (!server_.tls) { // A credential never travels in the clear.
    server_.exec.reset();
    server_.token_file.reset();
    return;
  }
  if (server_.token_file)
    token_due_ = now + token_period;
  authorization_ = server_.username.empty()
                     ? bearer(server_.token)
                     : header("Authorization", basic_authorization(server_.username, server_.password));
  if (server_.exec && server_.exec->mode == interactive_mode::always && isatty(STDIN_FILENO) != 1)
    throw input_error{"exec.interactiveMode: is Always, but standard input is not a terminal; use "
                      "IfAvailable or Never"};
}

void credentials::when_ready(model::instant deadline, waiter proceed) {
  const auto now = std::chrono::steady_clock::now();
  if (server_.exec)
    renewal_.wanted(now);
  waiters_.emplace_back(deadline, std::move(proceed));
  owner_.set_alarm(now);
}

void credentials::answered(unsigned generation, int status) {
  if (status == 401)
    follow_token();
  if (!server_.exec || generation != generation_)
    return;
  if (status == 401) {
    renewal_.refused();
    owner_.set_alarm(std::chrono::steady_clock::now());
  } else if (status >= 200 && status < 300) {
    renewal_.accepted();
  }
}

void credentials::tend(model::instant now) {
  if (now >= token_due_) {
    token_due_ = now + token_period;
    follow_token();
  }
  if (now >= tls_due_) {
    tls_due_ = now + tls_period;
    follow_tls();
  }
  if (now >= renewal_.next_run())
    start_plugin();
  release_waiters(now);

  auto soonest = std::min({token_due_, tls_due_, renewal_.next_run()});
  for (const auto& [deadline, proceed] : waiters_)
    soonest = std::min(soonest, deadline);
  owner_.set_alarm(soonest);
}

void credentials::release_waiters(model::instant now) {
  for (auto& [deadline, proceed] : std::exchange(waiters_, {})) {
    if (now >= deadline)
      proceed("timed out waiting for a credential");
    else if (!server_.exec || renewal_.is_usable(now))
      proceed({});
    else if (!renewal_.is_coming(now))
      proceed(plugin_problem_);
    else
      waiters_.emplace_back(deadline, std::move(proceed));
  }
}

void credentials::keep_old_on_failure(std::string_view what, const std::function<void()>& update) {
  try {
    update();
    warnings_.erase(what);
  } catch (const input_error& error) {
    if (std::exchange(warnings_[what], error.what()) != error.what())
      log_.warning("keeping the old {}: {}", what, error.what());
  }
}

void credentials::follow_token() {
  keep_old_on_failure("token", [&] {
    if (server_.token_file && server_.token_file->refresh())
      authorization_ = bearer(token_in(*server_.token_file));
  });
}

void credentials::follow_tls() {
  keep_old_on_failure("certificate authority", [&] {
    auto next = settings_;
    std::string path;
    read_again(server_.ca_file, next.ca, path);
    model::within(path, [&] { use_tls(std::move(next)); });
  });
  keep_old_on_failure("client certificate", [&] {
    auto next = settings_;
    std::string paths;
    read_again(server_.client_certificate_file, next.client_certificate, paths);
    read_again(server_.client_key_file, next.client_key, paths);
    model::within(paths, [&] { use_tls(std::move(next)); });
  });
}

void credentials::use_tls(tls_settings settings) {
  if (settings == settings_)
    return;
  tls_ = make_tls_context(settings);
  log_.info(1, "using a new {}",
            settings.ca == settings_.ca ? "client certificate" : "certificate authority");
  settings_ = std::move(settings);
  owner_.on_new_tls();
}

void credentials::start_plugin() {
  renewal_.started();
  plugin_thread_ = std::jthread{[this, post = owner_.post, version = server_.exec->api_version,
                                 what = command_for(*server_.exec)](const std::stop_token& stop) {
    try {
      const auto output = run_command(what, stop);
      auto given = model::within("its output", [&] { return parse_exec_credential(output, version); });
      post([this, given = std::move(given)] { take_from_plugin(given, {}); });
    } catch (const input_error& error) {
      post([this, problem = std::string{error.what()}] { take_from_plugin({}, problem); });
    }
  }};
}

void credentials::take_from_plugin(const exec_credential& given, std::string problem) {
  const auto now = std::chrono::steady_clock::now();
  try {
    if (problem.empty())
      use_tls({settings_.ca, settings_.skip_verification, given.client_certificate, given.client_key});
  } catch (const input_error& error) {
    problem = error.what();
  }
  if (problem.empty()) {
    authorization_ = bearer(given.token);
    ++generation_;
    renewal_.obtained(lifetime_of(given), now);
  } else {
    plugin_problem_ =
      fmt::format("the exec plugin {}: {}", model::quoted(server_.exec->arguments[0]), problem);
    log_.warning("cannot get a credential: {}", plugin_problem_);
    renewal_.failed(now);
  }
  tend(now);
}

} // namespace usher::apiclient
