#include "usher/plugins/indexes/pods/query_index.hpp"

namespace usher::plugins {
namespace {

constexpr std::size_t any_pod = 0;

std::size_t key_of(std::string_view label, std::string_view value) {
  const std::hash<std::string_view> hash;
  return hash(label) * 1'000'003 + hash(value);
}

std::size_t key_of_namespace(std::string_view name) {
  return key_of("", name); // No label has an empty key.
}

} // namespace

label_keys keys_of(const model::pod& pod) {
  label_keys keys;
  keys.reserve(pod.labels.size() + 2);
  keys.insert(keys.end(), {any_pod, key_of_namespace(pod.namespace_name)});
  for (const auto& [label, value] : pod.labels)
    keys.push_back(key_of(label, value));
  return keys;
}

std::vector<label_keys> covers_of(const pod_query& query) {
  std::vector<label_keys> covers;
  for (const auto& [label, op, values] : query.labels.requirements)
    if (op == model::selector_operator::in)
      for (auto& cover = covers.emplace_back(); const auto& value : values)
        cover.push_back(key_of(label, value));
  if (!query.any_namespace)
    for (auto& cover = covers.emplace_back(); const auto& name : query.namespaces)
      cover.push_back(key_of_namespace(name));
  if (covers.empty())
    covers.push_back({any_pod});
  return covers;
}

} // namespace usher::plugins
