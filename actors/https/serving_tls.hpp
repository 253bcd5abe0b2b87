#pragma once

#include "usher/actors/https/admin_settings.hpp"
#include "usher/actors/https/certificates.hpp"
#include "usher/model/base/followed_file.hpp"
#include "usher/model/base/logger.hpp"

struct ssl_ctx_st;

namespace usher::actors {

/// Sets a TLS context up for serving, and picks the certificate for each handshake. At a handshake it also
/// looks whether the files have changed, at most once a second. While they are unusable, the old pair serves.
///
/// Clients are asked for a certificate, but any or none will do here: the authorizer judges it.
class serving_tls {
public:
  /// It has to outlive the context's handshakes. Throws an input_error that names the flag.
  serving_tls(ssl_ctx_st* context, const serving_settings& settings, model::logger log);
  serving_tls(const serving_tls&) = delete;
  serving_tls& operator=(const serving_tls&) = delete;

private:
  struct pair_on_disk {
    model::followed_file certificate;
    model::followed_file key;
    std::vector<std::string> names;
    key_pair loaded;

    explicit pair_on_disk(const key_pair_files& files);
    key_pair load() const;
  };

  void provide_main_pair(const serving_settings& settings);
  void refresh(pair_on_disk& pair) const;
  const key_pair& pair_for(const std::string& server_name);

  model::logger log_;
  std::optional<key_pair> in_memory_;
  std::optional<pair_on_disk> main_;
  std::vector<pair_on_disk> by_name_;
  model::instant next_look_;
};

} // namespace usher::actors
