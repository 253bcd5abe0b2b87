#pragma once

#include "usher/apiclient/auth/exec_plugin.hpp"
#include "usher/apiclient/http/url.hpp"
#include "usher/model/base/followed_file.hpp"

namespace usher::apiclient {

/// Where the API server is, how to recognise it, and who we are. Certificates and keys are PEM text.
struct endpoint {
  bool tls = true;
  std::string host; ///< A name or an address, without brackets.
  std::string port;
  std::string path_prefix;
  std::optional<url> proxy; ///< If there is none, a client asks the environment.

  std::string server_name; ///< The name to verify, if it is not `host`.
  std::string ca;          ///< Empty for the system's roots.
  bool skip_verification = false;

  std::string client_certificate;
  std::string client_key;
  std::string token;
  std::string username;
  std::string password;
  std::optional<exec_plugin> exec; ///< Set only if there is no other credential.
  std::string impersonation;       ///< Lines of a request's head.

  // Where the members of these names came from, and can be renewed from.
  std::optional<model::followed_file> ca_file;
  std::optional<model::followed_file> client_certificate_file;
  std::optional<model::followed_file> client_key_file;
  std::optional<model::followed_file> token_file;

  /// `host:port`, as in a URL.
  std::string authority() const;
  /// Sets the first four members from a URL. Throws an input_error.
  void set_server(std::string_view address);
  /// In place of whomever the kubeconfig impersonates. Throws an input_error.
  void impersonate(const std::string& user, const std::vector<std::string>& groups, const std::string& uid);
};

// These throw an input_error that names the file and the field. No credential appears in it.

/// Uses the file's current context. `server`, unless empty, replaces the cluster's address.
endpoint load_kubeconfig(const std::string& path, std::string_view server = {});

struct kubectl_context {
  endpoint server;
  std::string namespace_name; ///< Empty if it names none.
};

/// As kubectl merges them: the first file that has a name, or a current context, wins. An empty `context`
/// stands for the current one.
kubectl_context load_kubeconfigs(const std::vector<std::string>& paths, const std::string& context,
                                 std::string_view server = {});

/// The credentials that a pod is given.
endpoint load_service_account(const std::string& host, const std::string& port,
                              const std::string& mount = "/var/run/secrets/kubernetes.io/serviceaccount");

std::string token_in(const model::followed_file& file);

} // namespace usher::apiclient
