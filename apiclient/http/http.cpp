#include "usher/apiclient/http/http.hpp"

#include "usher/apiclient/http/body_parser.hpp"
#include "usher/model/formats/field.hpp"

#include <boost/json/parse.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>

namespace usher::apiclient {

namespace {

constexpr std::size_t longest_problem = 4096;

/// Nothing unless the body is a Status in protobuf.
std::optional<std::string> protobuf_status_message(std::string_view body) {
  try {
    if (!body.starts_with(model::protobuf_magic) || model::protobuf_envelope::open(body).kind != "Status")
      return std::nullopt;
    return body_parser{}.parse(body, "Status")["message"].string().substr(0, longest_problem);
  } catch (const model::input_error&) {
    return std::nullopt;
  }
}

} // namespace

bool response::leaves_doubt() const {
  if (status < 500)
    return sent && (status == 0 || status == 408);
  // Admission comes before storage, so a webhook's failure is definite whatever its status.
  const auto cause = problem();
  return !cause.starts_with("admission webhook ") &&
         !cause.starts_with("Internal error occurred: failed calling webhook ");
}

bool response::has_status_object() const {
  boost::json::error_code not_json;
  const auto document = boost::json::parse(body, not_json);
  const auto* kind = document.is_object() ? document.get_object().if_contains("kind") : nullptr;
  return (kind != nullptr && *kind == "Status") || protobuf_status_message(body);
}

std::string response::problem() const {
  if (!error.empty())
    return error;
  if (auto message = protobuf_status_message(body); message && !message->empty())
    return std::move(*message);
  boost::json::error_code not_json;
  const auto document = boost::json::parse(body, not_json);
  const auto* message = document.is_object() ? document.get_object().if_contains("message") : nullptr;
  if (message != nullptr && message->is_string())
    return std::string{message->get_string().subview(0, longest_problem)};
  return fmt::format("the server answered {}{}", status, body.empty() ? "" : ": " + model::quoted(body));
}

std::string collection_path(model::resource kind, std::string_view namespace_name) {
  return collection_path(names_of(kind), namespace_name);
}

std::string collection_path(const model::resource_names& names, std::string_view namespace_name) {
  return fmt::format("/{}/{}/{}{}", names.api_version == "v1" ? "api" : "apis", names.api_version,
                     namespace_name.empty() ? "" : "namespaces/" + escape(namespace_name) + '/',
                     names.plural);
}

std::string escape(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

} // namespace usher::apiclient
