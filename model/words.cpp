#include "usher/model/words.hpp"

#include "usher/model/base/quantity.hpp"
#include "usher/model/node.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace usher::model {

namespace {

bool is_in_bytes(std::string_view resource) {
  return resource == "memory" || resource.ends_with("storage") || resource.starts_with("hugepages-");
}

std::string decimal_text(std::int64_t whole, std::int64_t thousandths) {
  auto text = fmt::format("{}.{:03}", whole, thousandths);
  text.resize(text.find_last_not_of('0') + 1);
  return text.ends_with('.') ? std::to_string(whole) : text;
}

} // namespace

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string listed(std::span<const std::string> names, std::size_t most) {
  if (names.size() > most)
    return fmt::format("{} and {} more", fmt::join(names.first(most), ", "), names.size() - most);
  if (names.size() > 1)
    return fmt::format("{} and {}", fmt::join(names.first(names.size() - 1), ", "), names.back());
  return names.empty() ? "" : names.front();
}

std::string listed(std::span<const pod_ptr> pods, std::size_t most) {
  std::vector<std::string> names(pods.size());
  for (std::size_t i = 0; i < std::min(most, pods.size()); ++i)
    names[i] = pods[i]->full_name();
  return listed(names, most);
}

std::string amount_text(std::string_view resource, std::int64_t amount) {
  if (resource == "cpu")
    return decimal_text(amount / 1000, amount % 1000);
  for (int power = 6; power > 0 && is_in_bytes(resource); --power) {
    const auto unit = std::int64_t{1} << (10 * power);
    if (amount >= unit)
      return fmt::format(
        "{}{}i",
        decimal_text(amount / unit, static_cast<std::int64_t>(int128{amount % unit} * 100 / unit) * 10),
        "KMGTPE"[power - 1]);
  }
  return std::to_string(amount);
}

std::string with_unit(std::string_view resource, std::int64_t amount) {
  return fmt::format("{} {}", amount_text(resource, amount), resource == "cpu" ? "CPU" : resource);
}

std::string to_text(const requirement& wanted) {
  using enum selector_operator;
  const auto& [key, op, values] = wanted;
  if (op == exists || op == does_not_exist)
    return (op == exists ? "" : "!") + key;
  if (values.size() == 1)
    return fmt::format("{}{}{}", key,
                       op == in             ? "="
                       : op == not_in       ? "!="
                       : op == greater_than ? ">"
                                            : "<",
                       values[0]);
  return fmt::format("{} {} ({})", key, op == not_in ? "notin" : "in", fmt::join(values, ","));
}

std::string to_text(const label_selector& selector) {
  std::string text;
  for (const auto& each : selector.requirements)
    text += (text.empty() ? "" : ",") + to_text(each);
  return text.empty() ? "any labels" : text;
}

std::string to_text(const taint& mark) {
  constexpr std::array effects{"", "NoSchedule", "PreferNoSchedule", "NoExecute"};
  return fmt::format("{}{}{}:{}", mark.key, mark.value.empty() ? "" : "=", mark.value,
                     effects.at(static_cast<std::size_t>(mark.effect)));
}

std::string to_text(const node_selector& selector) {
  if (!selector.terms)
    return "any node";
  std::string text;
  for (auto term : *selector.terms) {
    term.labels.requirements.insert(term.labels.requirements.end(), term.names.begin(), term.names.end());
    text += (text.empty() ? "" : " or ") + to_text(term.labels);
  }
  return text.empty() ? "no node" : text;
}

std::string label_text(const node& node, const std::string& key) {
  const auto* value = find_label(node.labels, key);
  return value != nullptr ? key + '=' + *value : "no " + key;
}

} // namespace usher::model
