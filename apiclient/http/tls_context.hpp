#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;

namespace usher::apiclient {

/// Whom to trust and who we are, as PEM text.
struct tls_settings {
  std::string ca; ///< Empty for the system's roots.
  bool skip_verification = false;
  std::string client_certificate;
  std::string client_key;

  bool operator==(const tls_settings&) const = default;
};

using tls_context = std::shared_ptr<ssl_ctx_st>;

/// Throws an input_error if a part is unusable or cut short, or if the key is not the certificate's.
tls_context make_tls_context(const tls_settings& settings);

} // namespace usher::apiclient
