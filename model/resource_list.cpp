#include "usher/model/resource_list.hpp"

#include "usher/model/labels.hpp"

#include <algorithm>

namespace usher::model {
namespace {

bool is_native(std::string_view name) {
  return name.find("kubernetes.io/") != name.npos;
}

void add_scalar(std::vector<resource_list::scalar>& scalars, std::string_view name, std::int64_t amount) {
  auto at = std::ranges::lower_bound(scalars, name, std::less<>{}, &resource_list::scalar::name);
  if (at == scalars.end() || at->name != name)
    at = scalars.insert(at, {.name = std::string{name}});
  at->amount = saturating_add(at->amount, amount);
}

} // namespace

bool is_extended_resource(std::string_view name) {
  return name.find('/') != name.npos && !is_native(name) && !name.starts_with("requests.") &&
         is_qualified_name(name);
}

bool is_scalar_resource(std::string_view name) {
  return name.starts_with("hugepages-") || name.starts_with("attachable-volumes-") || is_native(name) ||
         is_extended_resource(name);
}

std::int64_t resource_list::scalar_named(std::string_view name) const {
  const auto found = std::ranges::find(scalars, name, &scalar::name);
  return found == scalars.end() ? 0 : found->amount;
}

void resource_list::add(std::string_view name, std::int64_t amount) {
  if (const auto member = member_named(name))
    this->*member = saturating_add(this->*member, amount);
  else if (amount > 0 && is_scalar_resource(name))
    add_scalar(scalars, name, amount);
}

resource_list& resource_list::operator+=(const resource_list& other) {
  for (const auto member :
       {&resource_list::pods, &resource_list::cpu, &resource_list::memory, &resource_list::ephemeral_storage})
    this->*member = saturating_add(this->*member, other.*member);
  for (const auto& [name, amount] : other.scalars)
    add_scalar(scalars, name, amount);
  return *this;
}

} // namespace usher::model
