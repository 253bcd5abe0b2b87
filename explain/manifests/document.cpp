#include "usher/explain/manifests/document.hpp"

#include "usher/model/formats/yaml.hpp"

#include <fmt/core.h>

namespace usher::model {

namespace json = boost::json;

document document::kept() const {
  return owned ? *this : with(copy());
}

document document::with(json::value changed) const {
  auto value = std::make_shared<const json::value>(std::move(changed));
  return {field{*value}, kind, from, std::move(value)};
}

json::value document::copy() const {
  return json::value(*object.json(), json::storage_ptr{});
}

bool document::is_stored() const {
  const auto metadata = object["metadata"];
  return !metadata["uid"].text().empty() || !metadata["resourceVersion"].text().empty();
}

std::string document::title() const {
  json::error_code absent;
  const auto* name = object ? object.json()->find_pointer("/metadata/name", absent) : nullptr;
  const auto noun = kind.empty() ? "an object" : kind.substr(0, 100);
  return name != nullptr && name->is_string() ? noun + ' ' + quoted(name->get_string()) : noun;
}

std::string document::describe(std::string_view problem) const {
  const auto text = fmt::format("{}: {}: {}", from.file, title(), problem);
  return from.text
           ? fmt::format("{} (line {})", text,
                         from.first_line + lines_before(*from.text, fmt::format("{}.{}", from.path, problem)))
           : text;
}

} // namespace usher::model
