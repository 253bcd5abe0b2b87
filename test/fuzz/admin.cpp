#include "usher/actors/admin/health_checks.hpp"
#include "usher/actors/https/authorizer.hpp"
#include "usher/model/formats/base64.hpp"
#include "usher/test/fuzz/targets.hpp"

namespace usher::fuzz {
namespace {

using namespace actors;

/// A front proxy's certificate, which is its own authority and never expires. Its key was not kept.
constexpr auto certificate = "MIHIMHwCAQEwBQYDK2VwMBAxDjAMBgNVBAMMBXByb3h5MCAXDTAwMDEwMTAwMDAw\n"
                             "MFoYDzk5OTkxMjMxMjM1OTU5WjAQMQ4wDAYDVQQDDAVwcm94eTAqMAUGAytlcAMh\n"
                             "AH+IUjVvmeOSQzPpDPzbp+nmiZyYIGKAo0D+Qf01HgDnMAUGAytlcANBAGOq3i9f\n"
                             "RgW4CFNkPncwEPx5ORLusQv67M8II+GmW0Q4oXvPfzmt28uII29WIJMct7C5gmMF\n"
                             "Vv/x51xWjlByqwI=\n";

std::string authority() {
  return fmt::format("-----BEGIN CERTIFICATE-----\n{}-----END CERTIFICATE-----\n", certificate);
}

} // namespace

/// A target, headers, a blank line, and the API server's answer to every review. With the header `proxy`, the
/// caller has the front proxy's certificate.
void admin(std::string_view input) {
  auto head = take_until(input, "\n\n");
  http_request request;
  if (!request.set_target(take_until(head, "\n")))
    return;
  while (!head.empty()) {
    auto line = take_until(head, "\n");
    const auto name = take_until(line, ": ");
    request.headers.emplace_back(lower_case(name), line);
  }
  if (!request.header("proxy").empty())
    request.certificates = {*model::decode_base64(certificate)};
  if (health_checks::serves(request.path))
    health_checks{}.answer(request, {});

  authorizer gate{{}, {.reviews_tokens = true, .reviews_access = true, .proxy_ca = authority}, {}};
  gate.receive(1, request, {});
  bool is_confirmed = !request.certificates.empty();
  auto out = gate.advance();
  for (int asked = 1; !out.reviews.empty(); ++asked, out = gate.advance()) {
    require(asked <= 4 && out.reviews.size() == 1 && out.rulings.empty(), "each review is asked for once");
    const auto result = read_review(out.reviews[0].about, {200}, input);
    is_confirmed |= result.is_granted;
    gate.receive(out.reviews[0], result, {});
  }
  require(out.rulings.size() == 1, "a request gets one ruling");
  require(out.rulings[0].refusal || is_confirmed || health_checks::serves(request.path),
          "a stranger reaches only the health checks");
}

} // namespace usher::fuzz
