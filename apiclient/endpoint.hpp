#pragma once

#include <string>
#include <string_view>

namespace usher::apiclient {

/// Where the API server is, how to recognise it, and who we are. Certificates and keys are PEM text.
struct endpoint {
  bool tls = true;
  std::string host; ///< A name or an address, without brackets.
  std::string port;
  std::string path_prefix;

  std::string server_name; ///< The name to verify, if it is not `host`.
  std::string ca;          ///< Empty for the system's roots.
  bool skip_verification = false;

  std::string client_certificate;
  std::string client_key;
  std::string token;
  std::string token_file; ///< If set, `token` came from here and can be renewed from here.

  /// `host:port`, as in a URL.
  std::string authority() const;
  /// Sets the first four members from a URL. Throws an input_error.
  void set_server(std::string_view url);
};

// These throw an input_error that names the file and the field. No credential appears in it.

/// Uses the file's current context. `server`, unless empty, replaces the cluster's address.
endpoint load_kubeconfig(const std::string& path, std::string_view server = {});

/// The credentials that a pod is given.
endpoint load_service_account(const std::string& host, const std::string& port,
                              const std::string& mount = "/var/run/secrets/kubernetes.io/serviceaccount");

std::string read_token(const std::string& path);

} // namespace usher::apiclient
