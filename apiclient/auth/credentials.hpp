#pragma once

#include "usher/apiclient/auth/endpoint.hpp"
#include "usher/apiclient/auth/renewal.hpp"
#include "usher/apiclient/http/tls_context.hpp"
#include "usher/model/base/logger.hpp"

#include <map>
#include <thread>

namespace usher::apiclient {

/// Keeps a client's token, certificate and authority up to date, from files or from an exec plugin. It
/// belongs to the client's thread. The plugin runs on another, which shares nothing and posts its result.
class credentials {
public:
  struct hooks {
    /// Runs a task on the client's thread. It is called from the plugin's.
    std::function<void(std::function<void()>)> post;
    /// Asks for a call of `tend`, in place of the one asked for before.
    std::function<void(model::instant)> set_alarm;
    /// `tls` has changed, so connections made before must carry no more requests.
    std::function<void()> on_new_tls;
  };
  /// `problem` is empty if the request can go.
  using waiter = std::function<void(const std::string& problem)>;

  /// Throws an input_error if a certificate, a key or the plugin is unusable. Call `tend` next.
  credentials(endpoint server, model::logger log, hooks owner);

  /// Null if neither the server nor the proxy speaks TLS.
  const tls_context& tls() const { return tls_; }
  /// The Authorization line of a request's head, if there is one.
  const std::string& authorization() const { return authorization_; }
  /// Counts what the plugin has given, so that a late 401 is not held against a newer credential.
  unsigned generation() const { return generation_; }

  bool is_ready() const { return !server_.exec || renewal_.is_usable(std::chrono::steady_clock::now()); }
  /// Calls `proceed` once, from `tend`, and by the deadline.
  void when_ready(model::instant deadline, waiter proceed);
  /// Notes the status of the answer to a request that was composed in that generation.
  void answered(unsigned generation, int status);
  void tend(model::instant now);

private:
  void follow_token();
  void follow_tls();
  /// Runs `update`. If that fails it warns, unless it gave the same warning last time.
  void keep_old_on_failure(std::string_view what, const std::function<void()>& update);
  void use_tls(tls_settings settings);
  void start_plugin();
  void take_from_plugin(const exec_credential& given, std::string problem);
  void release_waiters(model::instant now);

  endpoint server_;
  model::logger log_;
  hooks owner_;
  tls_settings settings_;
  tls_context tls_;
  std::string authorization_;
  model::instant token_due_ = model::instant::max();
  model::instant tls_due_ = model::instant::max();
  std::map<std::string_view, std::string> warnings_;

  renewal renewal_;
  unsigned generation_ = 0;
  std::string plugin_problem_;
  std::vector<std::pair<model::instant, waiter>> waiters_;
  std::jthread plugin_thread_;
};

} // namespace usher::apiclient
