#include "usher/apiclient/http/tls_context.hpp"

#include "usher/model/base/input_error.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <vector>

namespace usher::apiclient {
namespace {

template <auto Free, class T>
auto own(T* object) {
  return std::unique_ptr<T, decltype(Free)>{object, Free};
}

auto reader_of(const std::string& text) {
  return own<BIO_free>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

int never_prompt(char*, int, int, void*) {
  return -1;
}

void require(bool held, std::string_view what) {
  if (held)
    return;
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  throw model::input_error{fmt::format("the {} is not usable: {}; give it whole, unencrypted and in PEM form",
                                       what, reason != nullptr ? reason : "it cannot be read")};
}

auto read_certificates(const std::string& text, std::string_view what) {
  const auto reader = reader_of(text);
  std::vector<std::unique_ptr<X509, void (*)(X509*)>> result;
  while (auto* certificate = PEM_read_bio_X509(reader.get(), nullptr, never_prompt, nullptr))
    result.emplace_back(certificate, X509_free);
  require(!result.empty() && ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE, what);
  ERR_clear_error();
  return result;
}

void identify(SSL_CTX* tls, const tls_settings& settings) {
  const auto chain = read_certificates(settings.client_certificate, "client certificate");
  const auto key = own<EVP_PKEY_free>(
    PEM_read_bio_PrivateKey(reader_of(settings.client_key).get(), nullptr, never_prompt, nullptr));
  require(key != nullptr, "client key");
  if (X509_check_private_key(chain[0].get(), key.get()) != 1) {
    ERR_clear_error();
    throw model::input_error{"the client key does not match the client certificate; give a pair"};
  }
  require(SSL_CTX_use_certificate(tls, chain[0].get()) == 1, "client certificate");
  require(SSL_CTX_use_PrivateKey(tls, key.get()) == 1, "client key");
  for (std::size_t i = 1; i < chain.size(); ++i)
    require(SSL_CTX_add1_chain_cert(tls, chain[i].get()) == 1, "client certificate");
}

} // namespace

tls_context make_tls_context(const tls_settings& settings) {
  ERR_clear_error();
  tls_context context{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  auto* tls = context.get();
  if (tls == nullptr)
    throw model::input_error{"OpenSSL cannot start; check its configuration"};
  SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
  // Go's order. A handshake that starts with P-384, as some builds of OpenSSL do, costs three times as much.
  if (SSL_CTX_set1_groups_list(tls, "X25519:P-256:P-384:P-521") != 1)
    ERR_clear_error(); // A FIPS provider has no X25519, and keeps its own list.
  // As in Go, whatever is given as the authority is trusted, even if it is not a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(tls), X509_V_FLAG_PARTIAL_CHAIN);
  SSL_CTX_set_verify(tls, settings.skip_verification ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);
  if (settings.ca.empty())
    SSL_CTX_set_default_verify_paths(tls);
  else
    for (const auto& authority : read_certificates(settings.ca, "certificate authority"))
      require(X509_STORE_add_cert(SSL_CTX_get_cert_store(tls), authority.get()) == 1,
              "certificate authority");
  if (!settings.client_certificate.empty())
    identify(tls, settings);
  return context;
}

} // namespace usher::apiclient
