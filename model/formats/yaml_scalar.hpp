#pragma once

#include <boost/json/value.hpp>

#include <optional>
#include <string>
#include <string_view>

/// What YAML's scalars mean to kubectl, which is neither YAML 1.1 nor 1.2. It resolves them as go-yaml v2
/// does, and then converts them to JSON. So `y` is true and `0o10` is 8, while `1:30` and dates are strings.
namespace usher::model {

/// The null, boolean or number that an unquoted scalar stands for. Nothing if it is a string.
std::optional<boost::json::value> typed_scalar(std::string_view text);

/// The same for any scalar. `tag` is `?` if it is unquoted and has none, and else is spelled in full. Throws
/// an input_error if the text does not suit the tag.
boost::json::value resolve_scalar(std::string_view tag, const std::string& text);

/// A scalar as a value of JSON, where `1e3` is the integer 1000. Nothing for `.inf` and `.nan`, which JSON
/// lacks.
std::optional<boost::json::value> as_json_value(boost::json::value scalar);

/// A scalar as a key of JSON, where `on` is `true` and `010` is `8`. Nothing if kubectl refuses it as a key.
std::optional<std::string> as_json_key(const boost::json::value& scalar);

} // namespace usher::model
