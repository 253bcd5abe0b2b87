#include "usher/actors/https/serving_tls.hpp"

#include "usher/actors/https/http_message.hpp"
#include "usher/model/formats/field.hpp"

#include <openssl/ssl.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace usher::actors {
namespace {

namespace fs = std::filesystem;
using model::input_error;

/// As in Go, the list applies up to TLS 1.2, and the suites of 1.3 cannot be chosen.
std::string cipher_list(const std::vector<std::string>& suites, const model::logger& log) {
  std::string list = suites.empty() ? "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES+SHA1" : "";
  for (const auto& suite : suites) {
    const std::string name =
      OPENSSL_cipher_name((suite + (suite.ends_with("_POLY1305") ? "_SHA256" : "")).c_str());
    if (suite.find("_RC4_") != suite.npos || suite.find("_3DES_") != suite.npos)
      log.warning("--tls-cipher-suites: {} is left out, as OpenSSL no longer offers it", suite);
    else if (name == "(NONE)")
      throw input_error{fmt::format("--tls-cipher-suites: {} is not known; use a name such as "
                                    "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
                                    model::quoted(suite))};
    else if (!name.starts_with("TLS_"))
      list += name + ':';
  }
  return list;
}

void restrict_curves(SSL_CTX* context, const std::vector<int>& curves, const model::logger& log) {
  const std::map<int, const char*> known{{23, "P-256"}, {24, "P-384"}, {25, "P-521"}, {29, "X25519"}};
  std::string list;
  for (const int curve : std::set(curves.begin(), curves.end())) {
    if (const auto found = known.find(curve); found != known.end())
      list += (list.empty() ? "" : ":") + std::string{found->second};
    else if (curve >= 4587 && curve <= 4589)
      log.warning("--tls-curve-preferences: {} is left out, as OpenSSL has no ML-KEM before 3.5", curve);
    else
      throw input_error{fmt::format("--tls-curve-preferences: {} is not known; use 23, 24, 25 or 29", curve)};
  }
  if (!curves.empty() && (list.empty() || SSL_CTX_set1_groups_list(context, list.c_str()) != 1))
    throw input_error{"--tls-curve-preferences: this OpenSSL offers none of them; add 23, 24, 25 or 29"};
}

void restrict_protocol(SSL_CTX* context, const tls_settings& settings, const model::logger& log) {
  const auto ciphers = cipher_list(settings.cipher_suites, log);
  SSL_CTX_set_min_proto_version(context,
                                ciphers.empty() ? TLS1_3_VERSION : TLS1_VERSION + settings.min_minor_version);
  if (!ciphers.empty() && SSL_CTX_set_cipher_list(context, ciphers.c_str()) != 1)
    throw input_error{"--tls-cipher-suites: this OpenSSL offers none of them; name others"};
  restrict_curves(context, settings.curves, log);
  if (settings.min_minor_version < 2) // OpenSSL would refuse their SHA-1 signatures.
    SSL_CTX_set_security_level(context, 0);
  // A resumed session would lack the client's chain.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, [](int /*is_trusted*/, X509_STORE_CTX*) { return 1; });
}

void save(const fs::path& path, const std::string& text, fs::perms rights) {
  std::ofstream file{path};
  std::error_code error;
  fs::permissions(path, rights, error);
  if (error || !(file << text << std::flush))
    throw input_error{fmt::format("{} cannot be written; name a folder that can be", path.string())};
}

} // namespace

serving_tls::pair_on_disk::pair_on_disk(const key_pair_files& files)
  : certificate(files.certificate), key(files.key), names(files.names), loaded(load()) {
  std::ranges::transform(names, names.begin(), lower_case);
}

key_pair serving_tls::pair_on_disk::load() const {
  return model::within(certificate.path() + " and " + key.path(), [&] {
    return key_pair{{certificate.text(), key.text()}};
  });
}

serving_tls::serving_tls(ssl_ctx_st* context, const serving_settings& settings, model::logger log)
  : log_(std::move(log)) {
  restrict_protocol(context, settings.tls, log_);
  provide_main_pair(settings);
  for (const auto& files : settings.tls.by_name)
    model::within("--tls-sni-cert-key", [&] { by_name_.emplace_back(files); });
  const auto present = [](SSL* session, void* self) {
    const char* name = SSL_get_servername(session, TLSEXT_NAMETYPE_host_name);
    return static_cast<serving_tls*>(self)
               ->pair_for(lower_case(name != nullptr ? name : ""))
               .present_in(session)
             ? 1
             : 0;
  };
  SSL_CTX_set_cert_cb(context, present, this);
}

void serving_tls::provide_main_pair(const serving_settings& settings) {
  const auto& tls = settings.tls;
  if (tls.main.certificate.empty() != tls.main.key.empty())
    throw input_error{"only one of --tls-cert-file and --tls-private-key-file is given; give both"};
  if (!tls.main.key.empty()) {
    model::within("--tls-cert-file", [&] { main_.emplace(tls.main); });
    return;
  }
  // A list of suites may be for kube-scheduler's RSA key alone. Otherwise the quicker kind will do.
  const auto make = [&] {
    return make_self_signed(settings.address, tls.cipher_suites.empty() ? key_kind::elliptic : key_kind::rsa);
  };
  if (tls.folder.empty()) {
    in_memory_.emplace(make());
    return;
  }
  model::within("--cert-dir", [&] {
    const key_pair_files files{tls.folder + "/kube-scheduler.crt", tls.folder + "/kube-scheduler.key"};
    std::error_code ignored; // Saving or loading will fail, and say more.
    if (!fs::exists(files.certificate, ignored) && !fs::exists(files.key, ignored)) {
      using enum fs::perms;
      const auto made = make();
      fs::create_directories(tls.folder, ignored);
      save(files.key, made.key, owner_read | owner_write);
      save(files.certificate, made.certificate, owner_read | owner_write | group_read | others_read);
    }
    main_.emplace(files);
  });
}

void serving_tls::refresh(pair_on_disk& pair) const {
  try {
    auto next = pair; // Both files or neither, so that a failure to read the key hides no change.
    const bool has_new_certificate = next.certificate.refresh();
    if (!next.key.refresh() && !has_new_certificate)
      return;
    pair = std::move(next);
    pair.loaded = pair.load();
    log_.info(0, "serving with the new certificate in {}", pair.certificate.path());
  } catch (const input_error& error) {
    log_.warning("serving with the old certificate: {}", error.what());
  }
}

const key_pair& serving_tls::pair_for(const std::string& server_name) {
  if (const auto now = std::chrono::steady_clock::now(); now >= next_look_) {
    next_look_ = now + 1s;
    if (main_)
      refresh(*main_);
    for (auto& each : by_name_)
      refresh(each);
  }
  const auto dot = server_name.find('.');
  for (const auto& name :
       {server_name, dot == server_name.npos ? server_name : '*' + server_name.substr(dot)})
    for (const auto& each : by_name_)
      if (std::ranges::count(each.names, name) > 0)
        return each.loaded;
  for (const auto& each : by_name_)
    if (!server_name.empty() && each.names.empty() && each.loaded.is_for(server_name))
      return each.loaded;
  return main_ ? main_->loaded : *in_memory_;
}

} // namespace usher::actors
