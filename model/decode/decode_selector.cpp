#include "usher/model/decode.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>

namespace usher::model {
namespace {

requirement decode_requirement(const field& expression) {
  const auto op = expression["operator"].one_of({"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"});
  return {expression["key"].string(), static_cast<selector_operator>(op), expression["values"].strings()};
}

/// Each of these three is empty if the requirement is well-formed.
std::string fault_of_operands(const requirement& wanted) {
  const auto& [key, op, values] = wanted;
  if (op == selector_operator::in || op == selector_operator::not_in)
    return values.empty() ? "In and NotIn need at least one value" : "";
  if (op == selector_operator::exists || op == selector_operator::does_not_exist)
    return values.empty() ? "" : "Exists and DoesNotExist take no values";
  return values.size() == 1 && parse_integer(values.front()) ? "" : "Gt and Lt need exactly one integer";
}

std::string fault_of_label_requirement(const requirement& wanted) {
  if (!is_qualified_name(wanted.key))
    return quoted(wanted.key) + " is not a label key";
  if (const auto bad = std::ranges::find_if_not(wanted.values, is_label_value); bad != wanted.values.end())
    return quoted(*bad) + " is not a label value";
  return fault_of_operands(wanted);
}

std::string fault_of_field_requirement(const requirement& wanted) {
  const bool by_value = wanted.op == selector_operator::in || wanted.op == selector_operator::not_in;
  return wanted.key == "metadata.name" && by_value && wanted.values.size() == 1
           ? ""
           : "matchFields takes the key metadata.name, In or NotIn, and exactly one value";
}

node_selector_term decode_term(const field& source) {
  node_selector_term term;
  const auto read = [&](const field& list, std::vector<requirement>& into, auto fault_of) {
    for (const auto& expression : list.items()) {
      into.push_back(decode_requirement(expression));
      if (term.malformed.empty())
        term.malformed = fault_of(into.back());
    }
  };
  read(source["matchExpressions"], term.labels.requirements, fault_of_label_requirement);
  read(source["matchFields"], term.names, fault_of_field_requirement);
  return term;
}

} // namespace

label_set decode_labels(const field& mapping) {
  boost::container::small_vector<label_view, 16> labels;
  for (const auto& [key, value] : mapping.members())
    labels.push_back({key, value.text()});
  const auto by_key = [](label_view a, label_view b) { return a.key < b.key; };
  if (!std::is_sorted(labels.begin(), labels.end(), by_key))
    std::stable_sort(labels.begin(), labels.end(), by_key); // It does better on keys that come in runs.
  return label_set::of({labels.data(), labels.size()});
}

std::vector<std::string> decode_names(const field& list) {
  for (const auto& item : list.items())
    if (!is_qualified_name(item.text()))
      item.fail(quoted(item.text()) + " is not a valid name; use one such as example.com/gpu");
  return list.strings();
}

label_selector decode_label_selector(const field& selector) {
  selector.allow_only({"matchLabels", "matchExpressions"}); // Bare pairs would read as selecting everything.
  auto result = label_selector::of(decode_labels(selector["matchLabels"]));
  for (const auto& expression : selector["matchExpressions"].items()) {
    expression["operator"].one_of({"In", "NotIn", "Exists", "DoesNotExist"});
    if (const auto fault =
          fault_of_operands(result.requirements.emplace_back(decode_requirement(expression)));
        !fault.empty())
      expression["values"].fail(fault);
  }
  return result;
}

node_selector decode_node_selector(const field& selector) {
  if (!selector)
    return {};
  std::vector<node_selector_term> terms;
  for (const auto& term : selector["nodeSelectorTerms"].items())
    terms.push_back(decode_term(term));
  return {std::move(terms)};
}

node_affinity decode_node_affinity(const field& affinity) {
  node_affinity result{decode_node_selector(affinity["requiredDuringSchedulingIgnoredDuringExecution"])};
  std::vector<preferred_term> preferred;
  for (const auto& term : affinity["preferredDuringSchedulingIgnoredDuringExecution"].items())
    preferred.push_back({term["weight"].integer_in(0, 1'000'000), decode_term(term["preference"])});
  result.preferred = std::move(preferred);
  return result;
}

} // namespace usher::model
