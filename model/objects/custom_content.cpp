#include "usher/model/objects/custom_content.hpp"

namespace usher::model {

resource custom_kind_number(const resource_names& names, const std::type_info& content) {
  std::uint32_t hash = 2166136261; // FNV-1a.
  for (const auto part : {names.api_version, names.plural, std::string_view{content.name()}})
    for (const char c : part)
      hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
  return static_cast<resource>(hash | 1U << 31); // The top bit keeps it clear of the built-in kinds.
}

custom_content custom_content::from_bytes(std::string bytes) {
  custom_content made;
  made.box_->bytes = std::move(bytes);
  return made;
}

} // namespace usher::model
