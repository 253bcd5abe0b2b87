#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

struct ssl_st;

/// X.509, by OpenSSL.
namespace usher::actors {

struct pem_pair {
  std::string certificate;
  std::string key;
};

enum class key_kind : std::uint8_t { elliptic, rsa };

/// Valid for a year, for localhost, the loopback addresses and `address`.
pem_pair make_self_signed(const std::string& address, key_kind kind);

/// A certificate, its chain and its key.
class key_pair {
public:
  /// Throws an input_error.
  explicit key_pair(const pem_pair& text);

  bool is_for(const std::string& server_name) const;
  [[nodiscard]] bool present_in(ssl_st* session) const;

private:
  struct parts;
  std::shared_ptr<const parts> parts_;
};

struct certificate_subject {
  std::string common_name;
  std::vector<std::string> organizations;
};

/// Throws an input_error unless the text has a certificate.
void check_authorities(const std::string& pem);

/// Whose the first certificate is, if the DER chain leads to one of the authorities and is for clients.
std::optional<certificate_subject> verify_client(std::span<const std::string> chain,
                                                 const std::string& authorities);

/// What the peer of a finished handshake presented, as DER and leaf first.
std::vector<std::string> peer_certificates(const ssl_st* session);

} // namespace usher::actors
