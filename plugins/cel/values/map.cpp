#include "usher/plugins/cel/values/map.hpp"

#include "usher/plugins/cel/values/comparison.hpp"

namespace usher::cel {
namespace {

constexpr std::uint64_t bytes_in_an_entry = 128;

bool can_be_key(const value& key) {
  return order(key, key) == std::partial_ordering::equivalent;
}

} // namespace

bool map::key_order::operator()(const value& left, const value& right) const {
  if (left.is_number() && right.is_number()) // `order` rounds large ints, and so is not transitive.
    return left.number() < right.number();
  return left.type() == right.type() ? std::is_lt(order(left, right)) : left.type() < right.type();
}

void map::set(meter& account, const value& key, value content) {
  account.work(bytes_in_an_entry + key.octets().size());
  if (!can_be_key(key))
    throw evaluation_error{"unsupported map key of type " + std::string{name_of(key.type())}};
  entries_.insert_or_assign(key, std::move(content));
}

void map::erase(meter& account, const value& key) {
  if (find(account, key) != nullptr)
    entries_.erase(key);
}

const value* map::find(meter& account, const value& key) const {
  account.work(sizeof(value) + key.octets().size());
  const auto found = can_be_key(key) ? entries_.find(key) : entries_.end();
  return found == entries_.end() ? nullptr : &found->second;
}

} // namespace usher::cel
