#include "usher/test/support/surroundings/object_store.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

namespace usher::test {
namespace json = boost::json;

std::string_view text_at(const json::value& object, std::string_view pointer) {
  json::error_code missing;
  const auto* found = object.find_pointer(pointer, missing);
  return found != nullptr && found->is_string() ? std::string_view{found->get_string()} : "";
}

const revision* object_store::find(const std::string& plural, const std::string& key) const {
  const auto kind = latest_.find(plural);
  if (kind == latest_.end())
    return nullptr;
  const auto found = kind->second.find(key);
  return found == kind->second.end() || found->second->is_deleted ? nullptr : found->second;
}

std::vector<const revision*> object_store::list(const std::string& plural, std::size_t as_of) const {
  std::vector<const revision*> result;
  const auto kind = latest_.find(plural);
  if (kind == latest_.end())
    return result;
  for (auto [key, each] : kind->second) {
    while (each != nullptr && each->version > as_of)
      each = each->before;
    if (each != nullptr && !each->is_deleted)
      result.push_back(each);
  }
  return result;
}

const revision& object_store::put(const std::string& plural, json::value object) {
  return append(plural, std::move(object), false);
}

void object_store::erase(const std::string& plural, const std::string& key) {
  if (const auto* last = find(plural, key))
    append(plural, last->object, true);
}

const revision& object_store::append(const std::string& plural, json::value object, bool is_deleted) {
  const auto key =
    fmt::format("{}/{}", text_at(object, "/metadata/namespace"), text_at(object, "/metadata/name"));
  const auto next = version() + 1;
  auto& metadata = object.at("metadata").as_object();
  metadata["resourceVersion"] = std::to_string(next);
  metadata.emplace("uid", fmt::format("uid-{}", next));
  auto text = json::serialize(object);
  const auto& added = history_.emplace_back(revision{plural, key, next, time_->now(), find(plural, key),
                                                     is_deleted, std::move(object), std::move(text)});
  latest_[plural][key] = &added;
  if (on_change)
    on_change();
  return added;
}

} // namespace usher::test
