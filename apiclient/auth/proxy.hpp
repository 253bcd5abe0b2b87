#pragma once

#include "usher/apiclient/auth/endpoint.hpp"

#include <functional>

/// Which proxy to go through. The rules are those of Go's `httpproxy`.
namespace usher::apiclient {

/// Throws an input_error, which does not show the text.
url parse_proxy(std::string_view text);

/// Whether a list in the form of NO_PROXY covers the host and port. Entries that make no sense are skipped.
bool is_exempt(std::string_view no_proxy, std::string_view host, std::string_view port);

/// The server's own `proxy-url`, or else what the environment says. `variable` is like `getenv`. Throws an
/// input_error that names the variable.
std::optional<url> choose_proxy(const endpoint& server,
                                const std::function<const char*(const char*)>& variable);

} // namespace usher::apiclient
