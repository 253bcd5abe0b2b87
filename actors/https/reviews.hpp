#pragma once

#include "usher/actors/https/admin_settings.hpp"
#include "usher/model/write.hpp"

/// The questions about a caller that go to the API server, and its answers.
namespace usher::actors {

struct identity {
  std::string name;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extra;
};

/// Whom the cluster trusts to sign for clients and front proxies, as PEM.
struct authorities {
  std::string clients;
  std::string proxies;
  front_proxy proxy;
};

struct review {
  enum class kind : std::uint8_t {
    token,
    access,      ///< To what is asked for.
    wide_access, ///< To the pods of all namespaces.
    authorities
  };

  kind about = kind::token;
  model::api_call call;

  static review of_token(const std::string& token);
  static review of_access(const identity& who, const std::string& verb, const std::string& path);
  static review of_getting_pod(const identity& who, const std::string& namespace_name,
                               const std::string& name);
  static review of_listing_all_pods(const identity& who);
  static review of_authorities();

  bool is_about_access() const { return about == kind::access || about == kind::wide_access; }

  /// Equal for equal questions. It does not give the token away.
  std::string fingerprint() const;
};

struct access_result {
  std::string problem; ///< Why there is no answer.
  bool is_granted = false;
  identity who;
  actors::authorities authorities;
};

access_result read_review(review::kind about, const model::write_result& result, std::string_view body);

} // namespace usher::actors
