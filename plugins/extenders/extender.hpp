#pragma once

#include "usher/model/base/time.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace usher::plugins {

/// The data is as the configuration has it, in base64.
struct extender_tls {
  bool insecure = false;
  std::string server_name;
  std::string cert_file, key_file, ca_file;
  std::string cert_data, key_data, ca_data;
};

struct managed_resource {
  std::string name;
  bool is_ignored = false; ///< By NodeResourcesFit.
};

/// An entry of a configuration's `extenders`. An empty verb is not called.
struct extender_config {
  std::string url_prefix;
  std::string filter_verb, prioritize_verb, preempt_verb, bind_verb;
  std::int64_t weight = 0;
  bool enables_https = false;
  std::optional<extender_tls> tls;
  model::duration timeout = std::chrono::seconds{5};
  bool caches_nodes = false;
  std::vector<managed_resource> resources; ///< With none, it sees every pod.
  bool is_ignorable = false;

  bool sees_nodes() const { return !filter_verb.empty() || !prioritize_verb.empty(); }
  bool sees_pods() const { return sees_nodes() || !preempt_verb.empty(); }
  /// One with no verb only has its resources ignored.
  bool is_called() const { return sees_pods() || !bind_verb.empty(); }
};

struct extender_reply {
  int status = 0; ///< 0 if there was no answer.
  std::string body;
  std::string problem;  ///< Why there was none.
  bool was_sent = true; ///< Whether the request may have arrived.
};

/// Posts `body` to one of an extender's verbs, and returns at once. `on_reply` is called once, on any thread,
/// unless the line ends first. It must not own the line.
using extender_client = std::function<void(const std::string& verb, std::string body,
                                           std::function<void(extender_reply)> on_reply)>;

struct extender {
  extender_config config;
  extender_client post;
};

} // namespace usher::plugins
