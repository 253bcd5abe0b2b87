#include "usher/explain/manifests/unpacker.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

namespace usher::model {

namespace json = boost::json;

namespace {

std::string_view kind_of(const json::value& value) {
  const auto* kind = value.is_object() ? value.get_object().if_contains("kind") : nullptr;
  return kind != nullptr && kind->is_string() ? std::string_view{kind->get_string()} : "";
}

/// `Pod` for a PodList.
std::string kind_of_items(const json::value& list) {
  const auto kind = kind_of(list);
  return std::string{kind.ends_with("List") ? kind.substr(0, kind.size() - 4) : ""};
}

} // namespace

provenance unpacker::part(std::string text, std::size_t first_line, std::string path) const {
  return {file_, std::make_shared<const std::string>(std::move(text)), first_line, std::move(path)};
}

void unpacker::add(const json::value& whole, const provenance& from) {
  implied_kind_.clear();
  const auto kind = kind_of(whole);
  for (const auto& item : std::exchange(kindless_, {}))
    if (kind.empty() || kind.ends_with("List")) // Other kinds may have a field of that name too.
      unpack(*item.owned, kind_of_items(whole), item.from);
  unpack(whole, "", from);
}

void unpacker::begin_list(const json::value& head) {
  implied_kind_ = kind_of_items(head);
}

void unpacker::add_item(const json::value& item, const provenance& from) {
  if (!implied_kind_.empty() || !kind_of(item).empty())
    unpack(item, implied_kind_, from);
  else if (!item.is_null())
    kindless_.push_back(document{field{item}, "", from}.kept());
}

std::string_view unpacker::kind_of_item(const json::value& item) const {
  return item.is_object() && kind_of(item).empty() ? std::string_view{implied_kind_} : kind_of(item);
}

void unpacker::unpack(const json::value& value, const std::string& implied_kind, const provenance& from) {
  const auto kind = kind_of(value).empty() ? implied_kind : std::string{kind_of(value)};
  const auto* items = value.is_object() ? value.get_object().if_contains("items") : &value;
  const bool has_items = items != nullptr && (items->is_array() || items->is_null());
  if (value.is_null())
    return;
  if (has_items && (value.is_array() || kind.empty() || kind.ends_with("List"))) {
    ++count_;
    if (items->is_null())
      return;
    auto inner = from;
    for (std::size_t i = 0; const auto& item : items->get_array()) {
      inner.path = fmt::format("{}{}[{}]", from.path, value.is_array() ? "" : ".items", i++);
      unpack(item, kind_of_items(value), inner);
    }
  } else if (kind.empty() && is_lenient_) {
    has_passed_over_ = true;
  } else {
    ++count_;
    const document found{field{value}, kind, from};
    if (kind.empty())
      found.within([&] { found.object["kind"].required_string(); });
    else if (!value.is_object())
      found.within([&] { found.object.members(); });
    else if (kind.ends_with("List") && items != nullptr)
      found.within([&] { found.object["items"].items(); });
    else
      on_document_(found);
  }
}

} // namespace usher::model
