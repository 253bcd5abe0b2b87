#include "usher/model/resources.hpp"

#include "usher/model/labels.hpp"

#include <algorithm>

namespace usher::model {
namespace {

std::int64_t resources::*member_named(std::string_view name) {
  if (name == "cpu")
    return &resources::cpu;
  if (name == "memory")
    return &resources::memory;
  if (name == "pods")
    return &resources::pods;
  return name == "ephemeral-storage" ? &resources::ephemeral_storage : nullptr;
}

bool is_native(std::string_view name) {
  return name.find("kubernetes.io/") != name.npos;
}

void add_scalar(std::vector<resources::scalar>& scalars, std::string_view name, std::int64_t amount) {
  auto at = std::ranges::lower_bound(scalars, name, std::less<>{}, &resources::scalar::name);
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

std::int64_t resources::operator[](std::string_view name) const {
  if (const auto member = member_named(name))
    return this->*member;
  const auto found = std::ranges::find(scalars, name, &scalar::name);
  return found == scalars.end() ? 0 : found->amount;
}

void resources::add(std::string_view name, std::int64_t amount) {
  if (const auto member = member_named(name))
    this->*member = saturating_add(this->*member, amount);
  else if (amount > 0 && is_scalar_resource(name))
    add_scalar(scalars, name, amount);
}

resources& resources::operator+=(const resources& other) {
  for (const auto member :
       {&resources::pods, &resources::cpu, &resources::memory, &resources::ephemeral_storage})
    this->*member = saturating_add(this->*member, other.*member);
  for (const auto& [name, amount] : other.scalars)
    add_scalar(scalars, name, amount);
  return *this;
}

} // namespace usher::model
