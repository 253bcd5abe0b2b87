#include "usher/explain/causes/redactor.hpp"

#include <algorithm>
#include <cctype>

namespace usher::explain {

namespace {

constexpr std::size_t longest_name = 317; // That of a label's key, with its prefix.
/// A shorter number is likelier to be a count than a label's value.
constexpr std::size_t fewest_hidden_digits = 4;

bool is_alphanumeric(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

/// Calls `visit(part, is_word)` for all parts in turn. A word is as long as it can be, like `app=web` or
/// `prod/web-1`, and starts and ends with a letter or a digit.
template <class Visitor>
void split_into_words(std::string_view text, Visitor visit) {
  while (!text.empty()) {
    std::size_t length = 1;
    const bool is_word = is_alphanumeric(text.front());
    for (std::size_t i = 1; is_word && i < text.size(); ++i) {
      if (is_alphanumeric(text[i]))
        length = i + 1;
      else if (std::string_view{"-_./="}.find(text[i]) == std::string_view::npos)
        break;
    }
    visit(text.substr(0, length), is_word);
    text.remove_prefix(length);
  }
}

std::string in_lower_case(std::string_view text) {
  std::string lowered{text};
  for (auto& letter : lowered)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lowered;
}

void add_word(auto& words, std::string_view word) {
  if (word.size() >= fewest_hidden_digits || word.find_first_not_of("0123456789") != word.npos)
    words.insert(in_lower_case(word));
}

void add_label_words(auto& words, const model::label_set& labels) {
  for (const auto& [key, value] : labels) {
    add_word(words, key);
    add_word(words, value);
  }
}

void add_selector_words(auto& words, const std::optional<model::label_selector>& selector) {
  if (!selector)
    return;
  for (const auto& each : selector->requirements) {
    add_word(words, each.key);
    for (const auto& value : each.values)
      add_word(words, value);
  }
}

} // namespace

redactor::redactor(plugins::audience reader, const plugins::node_table& cluster,
                   std::span<const model::pod_ptr> pending, model::pod_ptr subject)
  : reader_(std::move(reader)), unread_(hides_anything() ? &cluster : nullptr), pending_(pending),
    subject_(std::move(subject)) {}

redactor::word_set& redactor::words_of(const std::string& namespace_name) {
  if (namespace_name.empty() || reader_.sees(namespace_name))
    return known_;
  if (namespaces_.insert(namespace_name).second)
    hidden_.insert(namespace_name);
  return hidden_;
}

void redactor::read(const model::pod& pod) {
  auto& words = words_of(pod.namespace_name);
  for (const auto* each : {&pod.name, &pod.uid, &pod.spec.rare->pod_group})
    add_word(words, *each);
  add_label_words(words, pod.labels);
  add_label_words(words, pod.annotations);
  if (pod.spec.controller)
    add_word(words, pod.spec.controller->name);
  for (const auto* claims : {&pod.spec.volume_claims, &pod.spec.resource_claims})
    for (const auto& each : *claims)
      add_word(words, each.name);
  for (const auto& each : pod.spec.spread)
    add_selector_words(words, each.selector);
  for (const auto& each : pod.spec.affinity_terms) {
    add_selector_words(words, each.selector);
    add_selector_words(words, each.namespace_selector);
    for (const auto& name : each.namespaces)
      words_of(name);
  }
}

void redactor::read(const model::object& object) {
  const auto& key = object.key;
  auto& words = words_of(key.kind == model::resource::namespaces ? key.name : key.namespace_name);
  add_word(words, key.name);
  add_word(words, object.uid);
  add_label_words(words, object.labels);
  add_label_words(words, object.annotations);
  if (const auto* space = std::get_if<model::namespace_labels>(&object.content))
    add_label_words(words, space->labels);
  if (const auto* workload = std::get_if<model::workload>(&object.content))
    add_selector_words(words, workload->selector);
  if (const auto* budget = std::get_if<model::disruption_budget>(&object.content))
    add_selector_words(words, budget->selector);
  if (const auto* volume = std::get_if<model::persistent_volume>(&object.content);
      volume != nullptr && volume->claim)
    add_word(words_of(volume->claim->namespace_name), volume->claim->name);
}

void redactor::read_cluster() {
  const auto* cluster = std::exchange(unread_, nullptr);
  if (cluster == nullptr)
    return;
  add_word(known_, reader_.visible_namespace);
  read(*subject_);
  for (const auto& each : pending_)
    if (each->node_name.empty() || each->finished)
      read(*each);
  for (const auto& row : cluster->rows()) {
    for (const auto& each : row.pods)
      read(*each.pod);
    for (const auto& each : row.nominees)
      read(*each);
    if (row.node) {
      add_word(known_, row.node->name);
      add_label_words(known_, row.node->labels);
    }
  }
  cluster->objects().for_each([&](const model::object_ptr& each) { read(*each); });
}

void redactor::allow_words_of(std::string_view text) {
  split_into_words(text, [&](std::string_view part, bool is_word) {
    if (is_word)
      add_word(known_, part);
  });
}

/// At each place it goes by the longest name that starts there, so that the node `prod-1` is not taken for
/// the namespace `prod`.
bool redactor::gives_away(std::string_view word) const {
  const auto lowered = in_lower_case(word);
  const auto is_inside_part = [&](std::size_t i) {
    return i > 0 && i < word.size() && is_alphanumeric(word[i - 1]) && is_alphanumeric(word[i]);
  };
  for (std::size_t start = 0; start < word.size(); ++start) {
    for (auto end = std::min(word.size(), start + longest_name); end > start && !is_inside_part(start);
         --end) {
      if (is_inside_part(end))
        continue;
      const auto name = lowered.substr(start, end - start);
      if (word.substr(end).starts_with('/') && namespaces_.contains(name))
        return true;
      if (known_.contains(name)) {
        start = end - 1;
        break;
      }
      if (hidden_.contains(name))
        return true;
    }
  }
  return false;
}

std::string redactor::masked(std::string_view text) {
  if (!hides_anything())
    return std::string{text};
  read_cluster();
  std::string result;
  split_into_words(text, [&](std::string_view part, bool is_word) {
    result += is_word && gives_away(part) ? "(hidden)" : part;
  });
  return result;
}

} // namespace usher::explain
