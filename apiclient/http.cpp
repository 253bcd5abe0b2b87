#include "usher/apiclient/http.hpp"

#include "usher/model/field.hpp"

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include <cctype>

namespace usher::apiclient {

std::string response::problem() const {
  if (!error.empty())
    return error;
  boost::json::error_code not_json;
  const auto document = boost::json::parse(body, not_json);
  const auto* message = document.is_object() ? document.get_object().if_contains("message") : nullptr;
  if (message != nullptr && message->is_string())
    return std::string{message->get_string().subview(0, 4096)};
  return fmt::format("the server answered {}{}", status, body.empty() ? "" : ": " + model::quoted(body));
}

std::string escape(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '.' || c == '_' || c == '~')
      result += c;
    else
      result += fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return result;
}

} // namespace usher::apiclient
