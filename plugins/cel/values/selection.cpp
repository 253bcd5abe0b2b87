#include "usher/plugins/cel/values/selection.hpp"

#include "usher/plugins/cel/values/map.hpp"
#include "usher/plugins/cel/values/text.hpp"

#include <cmath>

namespace usher::cel {
namespace {

std::optional<value> item_at(const list& items, const value& index) {
  if (!index.is_number())
    throw evaluation_error{"unsupported index type '" + std::string{name_of(index.type())} + "' in list"};
  const auto position = index.number();
  if (position != std::trunc(position) || position >= 0x1p63L || position < -0x1p63L)
    throw evaluation_error{"unsupported index value " + describe(index) + " in list"};
  if (position < 0 || position >= items.size())
    return std::nullopt;
  return items[static_cast<std::size_t>(position)];
}

} // namespace

std::optional<value> select_if_present(meter& account, const value& container, const value& key) {
  if (!key.is<std::string>() && !key.is<bool>() && !key.is_number())
    throw evaluation_error{"invalid qualifier type: " + std::string{name_of(key.type())}};
  if (container.is<list>())
    return item_at(container.as<list>(), key);
  if (!container.is<map>())
    return std::nullopt;
  const value* found = container.as<map>().find(account, key);
  return found != nullptr ? *found : container.as<map>().fallback;
}

value select(meter& account, const value& container, const value& key) {
  if (auto found = select_if_present(account, container, key))
    return std::move(*found);
  throw evaluation_error{(container.is<list>() ? "index out of bounds: " : "no such key: ") + describe(key)};
}

} // namespace usher::cel
