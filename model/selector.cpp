#include "usher/model/selector.hpp"

#include "usher/model/node.hpp"

#include <algorithm>

namespace usher::model {
namespace {

using name_list = std::vector<std::string>;

/// The only names that a term can match, if it lists any.
std::optional<name_list> names_in(const node_selector_term& term) {
  std::optional<name_list> names;
  for (const auto& wanted : term.names) {
    if (wanted.key != "metadata.name" || wanted.op != selector_operator::in)
      continue;
    if (names)
      std::erase_if(*names, [&](const std::string& name) { return !wanted.admits(&name); });
    else
      names = wanted.values;
  }
  return names;
}

} // namespace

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

label_selector label_selector::of(const label_set& pairs) {
  label_selector result;
  result.requirements.reserve(pairs.size());
  for (const auto& [key, value] : pairs)
    result.requirements.push_back({key, selector_operator::in, {value}});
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

bool node_selector::matches(const node& candidate) const {
  return !terms || std::ranges::any_of(*terms, [&](const auto& term) { return term.matches(candidate); });
}

std::optional<name_list> node_affinity::named_nodes() const {
  if (!required.terms || required.terms->empty())
    return std::nullopt;
  name_list all;
  for (const auto& term : *required.terms) {
    const auto names = names_in(term);
    if (!names)
      return std::nullopt;
    all.insert(all.end(), names->begin(), names->end());
  }
  return all;
}

std::int32_t node_affinity::preference_for(const node& candidate) const {
  std::int32_t sum = 0;
  for (const auto& [weight, preference] : preferred)
    sum += preference.matches(candidate) ? weight : 0;
  return sum;
}

} // namespace usher::model
