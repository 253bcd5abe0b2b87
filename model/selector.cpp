#include "usher/model/selector.hpp"

#include "usher/model/node.hpp"

#include <algorithm>

namespace usher::model {

bool requirement::admits(const std::string* value) const {
  const auto listed = [&] { return value != nullptr && std::ranges::find(values, *value) != values.end(); };
  switch (op) {
  case selector_operator::in:
    return listed();
  case selector_operator::not_in:
    return !listed();
  case selector_operator::exists:
    return value != nullptr;
  case selector_operator::does_not_exist:
    return value == nullptr;
  case selector_operator::greater_than:
  case selector_operator::less_than:
    break;
  }
  if (value == nullptr || values.size() != 1)
    return false;
  const auto number = parse_integer(*value);
  const auto bound = parse_integer(values.front());
  return number && bound && (op == selector_operator::greater_than ? *number > *bound : *number < *bound);
}

label_selector label_selector::of(label_set pairs) {
  label_selector result;
  for (auto& [key, value] : pairs)
    result.requirements.push_back({std::move(key), selector_operator::in, {std::move(value)}});
  return result;
}

bool label_selector::matches(const label_set& labels) const {
  return std::ranges::all_of(
    requirements, [&](const requirement& each) { return each.admits(find_label(labels, each.key)); });
}

bool node_selector_term::matches(const node& candidate) const {
  if (!malformed.empty() || (labels.requirements.empty() && names.empty()))
    return false;
  return labels.matches(candidate.labels) &&
         std::ranges::all_of(names, [&](const requirement& each) { return each.admits(&candidate.name); });
}

bool node_affinity::allows(const node& candidate) const {
  return !required ||
         std::ranges::any_of(*required, [&](const auto& term) { return term.matches(candidate); });
}

std::int32_t node_affinity::preference_for(const node& candidate) const {
  std::int32_t sum = 0;
  for (const auto& [weight, preference] : preferred)
    sum += preference.matches(candidate) ? weight : 0;
  return sum;
}

} // namespace usher::model
