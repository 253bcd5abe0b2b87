#pragma once

#include <boost/json/value.hpp>

#include <string>
#include <vector>

namespace usher::model {

/// The documents of a YAML stream, without the empty ones. Scalars get their types as in Kubernetes' own
/// parser, anchors and merge keys are expanded, and a key that appears twice is an input_error.
std::vector<boost::json::value> parse_yaml(std::string text);

/// The one document in a small YAML or JSON text.
boost::json::value parse_document(std::string text);
/// The same for a file. Errors do not name it.
boost::json::value read_document(const std::string& path);

/// Block style, with sorted keys.
std::string format_yaml(const boost::json::value& document);

} // namespace usher::model
