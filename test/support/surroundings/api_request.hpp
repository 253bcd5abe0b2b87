#pragma once

#include <map>
#include <string>

namespace usher::test {

/// The bytes of a request, taken apart as an API server does it.
struct api_request {
  explicit api_request(std::string_view bytes);

  /// Empty if it is not given.
  std::string parameter(const std::string& key) const;
  bool is_watch() const { return parameter("watch") == "true"; }
  bool is_list() const { return method == "GET" && !plural.empty() && name.empty() && !is_watch(); }
  std::string key() const { return namespace_name + '/' + name; }

  std::string method;
  std::string target;
  std::string api_version; ///< Empty for `/apis`.
  std::string namespace_name;
  std::string plural; ///< Empty for a discovery document.
  std::string name;
  std::string subresource;
  std::map<std::string, std::string> query;
  std::string body;
};

/// Returns what comes before the first `separator`, and leaves in `text` what comes after it.
std::string_view take_until(std::string_view& text, std::string_view separator);

} // namespace usher::test
