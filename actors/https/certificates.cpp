#include "usher/actors/https/certificates.hpp"

#include "usher/model/base/input_error.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <ctime>

namespace usher::actors {
namespace {

struct release {
  void operator()(BIO* any) const { BIO_free(any); }
  void operator()(EVP_PKEY* any) const { EVP_PKEY_free(any); }
  void operator()(X509* any) const { X509_free(any); }
  void operator()(X509_EXTENSION* any) const { X509_EXTENSION_free(any); }
  void operator()(X509_STORE* any) const { X509_STORE_free(any); }
  void operator()(X509_STORE_CTX* any) const { X509_STORE_CTX_free(any); }
  void operator()(STACK_OF(X509) * any) const { sk_X509_pop_free(any, X509_free); }
};

template <class Object>
using owned = std::unique_ptr<Object, release>;
using certificate_list = owned<STACK_OF(X509)>;

/// OpenSSL keeps its errors by thread, and one left over would be blamed on the next connection.
struct error_sweeper {
  error_sweeper() = default;
  error_sweeper(const error_sweeper&) = delete;
  error_sweeper& operator=(const error_sweeper&) = delete;
  ~error_sweeper() { ERR_clear_error(); }
};

int never_prompt(char* /*buffer*/, int /*size*/, int /*for_writing*/, void* /*context*/) {
  return -1;
}

owned<BIO> reader_of(const std::string& text) {
  return owned<BIO>{BIO_new_mem_buf(text.data(), static_cast<int>(text.size()))};
}

certificate_list read_certificates(const std::string& pem) {
  certificate_list list{sk_X509_new_null()};
  const auto reader = reader_of(pem);
  while (auto* each = PEM_read_bio_X509(reader.get(), nullptr, never_prompt, nullptr))
    sk_X509_push(list.get(), each);
  return list;
}

template <class Writer>
std::string written_by(Writer write) {
  const owned<BIO> sink{BIO_new(BIO_s_mem())};
  if (write(sink.get()) != 1)
    throw std::runtime_error{"OpenSSL cannot write a certificate or key"};
  char* text = nullptr;
  const auto size = BIO_get_mem_data(sink.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

std::vector<std::string> subject_entries(const X509* certificate, int kind) {
  const auto* name = X509_get_subject_name(certificate);
  std::vector<std::string> values;
  for (int at = -1; (at = X509_NAME_get_index_by_NID(name, kind, at)) >= 0;) {
    unsigned char* text = nullptr;
    if (const int size = ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(name, at)));
        size >= 0)
      values.emplace_back(text, text + size);
    OPENSSL_free(text);
  }
  return values;
}

} // namespace

pem_pair make_self_signed(const std::string& address, key_kind kind) {
  constexpr long hour = 3600;
  const owned<EVP_PKEY> key{kind == key_kind::rsa ? EVP_RSA_gen(2048) : EVP_EC_gen("P-256")};
  const owned<X509> made{X509_new()};
  const auto now = std::time(nullptr);
  const auto common_name = "localhost@" + std::to_string(now);
  auto* name = X509_get_subject_name(made.get());
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(common_name.c_str()), -1, -1, 0);
  X509_set_issuer_name(made.get(), name);
  X509_set_version(made.get(), X509_VERSION_3);
  ASN1_INTEGER_set_int64(X509_get_serialNumber(made.get()), now);
  X509_gmtime_adj(X509_getm_notBefore(made.get()), -hour);
  X509_gmtime_adj(X509_getm_notAfter(made.get()), 365 * 24 * hour);
  X509_set_pubkey(made.get(), key.get());
  const auto extend = [&](int extension, const std::string& value) {
    const owned<X509_EXTENSION> entry{X509V3_EXT_conf_nid(nullptr, nullptr, extension, value.c_str())};
    return entry && X509_add_ext(made.get(), entry.get(), -1) == 1;
  };
  const bool is_specific = address != "0.0.0.0" && address != "::";
  if (!key || !extend(NID_ext_key_usage, "serverAuth") ||
      !extend(NID_subject_alt_name,
              "DNS:localhost,IP:127.0.0.1,IP:::1" + (is_specific ? ",IP:" + address : "")) ||
      X509_sign(made.get(), key.get(), EVP_sha256()) <= 0)
    throw std::runtime_error{"OpenSSL cannot make a certificate; give one with --tls-cert-file"};
  return {written_by([&](BIO* sink) { return PEM_write_bio_X509(sink, made.get()); }),
          written_by([&](BIO* sink) {
            return PEM_write_bio_PrivateKey(sink, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

struct key_pair::parts {
  owned<X509> leaf;
  certificate_list chain;
  owned<EVP_PKEY> key;
};

key_pair::key_pair(const pem_pair& text) {
  const error_sweeper sweeper;
  auto chain = read_certificates(text.certificate);
  owned<X509> leaf{sk_X509_shift(chain.get())};
  owned<EVP_PKEY> key{PEM_read_bio_PrivateKey(reader_of(text.key).get(), nullptr, never_prompt, nullptr)};
  if (!leaf)
    throw model::input_error{"no certificate is there; give it in PEM form"};
  if (!key)
    throw model::input_error{"no private key is there; give it in PEM form, with no passphrase"};
  if (X509_check_private_key(leaf.get(), key.get()) != 1)
    throw model::input_error{"the key is not that of the certificate; give a matching pair"};
  parts_ = std::make_shared<const parts>(parts{std::move(leaf), std::move(chain), std::move(key)});
}

bool key_pair::is_for(const std::string& server_name) const {
  return X509_check_host(parts_->leaf.get(), server_name.data(), server_name.size(), 0, nullptr) == 1;
}

bool key_pair::present_in(ssl_st* session) const {
  return SSL_use_cert_and_key(session, parts_->leaf.get(), parts_->key.get(), parts_->chain.get(), 1) == 1;
}

void check_authorities(const std::string& pem) {
  const error_sweeper sweeper;
  if (sk_X509_num(read_certificates(pem).get()) == 0)
    throw model::input_error{"no certificate is there; give it in PEM form"};
}

std::optional<certificate_subject> verify_client(std::span<const std::string> chain,
                                                 const std::string& authorities) {
  const error_sweeper sweeper;
  const certificate_list presented{sk_X509_new_null()};
  for (const auto& der : chain) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
    auto* each = d2i_X509(nullptr, &bytes, static_cast<long>(der.size()));
    if (each == nullptr)
      return std::nullopt;
    sk_X509_push(presented.get(), each);
  }
  auto* leaf = sk_X509_value(presented.get(), 0);
  const auto trusted = read_certificates(authorities);
  const owned<X509_STORE> store{X509_STORE_new()};
  for (int at = 0; at < sk_X509_num(trusted.get()); ++at)
    X509_STORE_add_cert(store.get(), sk_X509_value(trusted.get(), at));
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN); // As in Go, an authority need not be a root.
  const owned<X509_STORE_CTX> check{X509_STORE_CTX_new()};
  if (leaf == nullptr || X509_STORE_CTX_init(check.get(), store.get(), leaf, presented.get()) != 1 ||
      X509_verify_cert(check.get()) != 1)
    return std::nullopt;
  // Go looks at the extended usages alone, whereas OpenSSL's purpose for clients asks for more.
  auto* path = X509_STORE_CTX_get0_chain(check.get());
  for (int at = 0; at < sk_X509_num(path); ++at)
    if ((X509_get_extended_key_usage(sk_X509_value(path, at)) & (XKU_SSL_CLIENT | XKU_ANYEKU)) == 0)
      return std::nullopt;
  const auto names = subject_entries(leaf, NID_commonName);
  return certificate_subject{names.empty() ? "" : names.back(), subject_entries(leaf, NID_organizationName)};
}

std::vector<std::string> peer_certificates(const ssl_st* session) {
  std::vector<std::string> chain;
  const auto add = [&](const X509* each) {
    chain.push_back(written_by([&](BIO* sink) { return i2d_X509_bio(sink, each); }));
  };
  if (const auto* leaf = SSL_get0_peer_certificate(session))
    add(leaf);
  const auto* rest = SSL_get_peer_cert_chain(session); // On a server, it lacks the leaf.
  for (int at = 0; at < sk_X509_num(rest); ++at)
    add(sk_X509_value(rest, at));
  return chain;
}

} // namespace usher::actors
