#include "usher/explain/manifests/document.hpp"

#include "usher/model/formats/yaml.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <fmt/core.h>

namespace usher::model {

namespace json = boost::json;

document document::kept() const {
  if (owned || !object)
    return owned ? *this : with(copy());
  return with(json::value(*object.json(), json::make_shared_resource<json::monotonic_resource>()));
}

document document::with(json::value changed) const {
  auto value = std::make_shared<const json::value>(std::move(changed));
  return {field{*value}, kind, from, std::move(value)};
}

json::value document::copy() const {
  return copy_of(object);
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

std::string namespace_of(const field& object) {
  const auto own = object["metadata"]["namespace"].text();
  return std::string{own.empty() ? "default" : own};
}

std::optional<field> controller_of(const field& object) {
  for (const auto& owner : object["metadata"]["ownerReferences"].items())
    if (owner["controller"].boolean())
      return owner;
  return std::nullopt;
}

json::value& mapping_at(json::value& parent, std::string_view key) {
  auto& member = parent.as_object()[key];
  field{member, key}.members();
  return member.is_null() ? member = json::object{} : member;
}

json::value& list_at(json::value& parent, std::string_view key) {
  auto& member = parent.as_object()[key];
  field{member, key}.items();
  return member.is_null() ? member = json::array{} : member;
}

json::value copy_of(const field& source) {
  return source ? json::value(*source.json(), json::storage_ptr{}) : json::object{};
}

} // namespace usher::model
