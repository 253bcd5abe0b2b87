#include "usher/model/taint.hpp"

#include "usher/model/labels.hpp"

#include <algorithm>

namespace usher::model {
namespace {

/// Only the canonical spelling counts: no plus sign and no leading zero.
std::optional<std::int64_t> plain_integer(const std::string& text) {
  const auto number = parse_integer(text);
  return number && std::to_string(*number) == text ? number : std::nullopt;
}

bool accepts_value(const toleration& tolerance, const std::string& value) {
  switch (tolerance.op) {
  case toleration_operator::equal:
    return tolerance.value == value;
  case toleration_operator::exists:
    return true;
  case toleration_operator::unknown:
    return false;
  case toleration_operator::less_than:
  case toleration_operator::greater_than:
    break;
  }
  const auto number = plain_integer(value);
  const auto bound = plain_integer(tolerance.value);
  return number && bound &&
         (tolerance.op == toleration_operator::less_than ? *number < *bound : *number > *bound);
}

} // namespace

bool tolerates(std::span<const toleration> tolerations, const taint& mark) {
  return std::ranges::any_of(tolerations, [&](const toleration& each) {
    return (each.effect == taint_effect::any || each.effect == mark.effect) &&
           (each.key.empty() || each.key == mark.key) && accepts_value(each, mark.value);
  });
}

bool keeps_off(std::span<const taint> taints, std::span<const toleration> tolerations) {
  return std::ranges::any_of(taints, [&](const taint& mark) {
    return (mark.effect == taint_effect::no_schedule || mark.effect == taint_effect::no_execute) &&
           !tolerates(tolerations, mark);
  });
}

} // namespace usher::model
