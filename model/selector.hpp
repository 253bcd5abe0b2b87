#pragma once

#include "usher/model/base/interned_list.hpp"
#include "usher/model/labels.hpp"

namespace usher::model {

struct node;

enum class selector_operator : std::uint8_t { in, not_in, exists, does_not_exist, greater_than, less_than };

struct requirement {
  std::string key;
  selector_operator op = selector_operator::in;
  std::vector<std::string> values;

  /// `value` is null if the key is absent.
  bool admits(const std::string* value) const;
  bool operator==(const requirement&) const = default;
};

/// Selects pods or namespaces. With no requirements it selects everything.
struct label_selector {
  std::vector<requirement> requirements;

  /// Selects what has every one of these pairs.
  static label_selector of(const label_set& pairs);

  bool matches(const label_set& labels) const;
  bool operator==(const label_selector&) const = default;
};

/// Selects the nodes that meet every requirement. An empty or malformed term selects none.
struct node_selector_term {
  label_selector labels;
  std::vector<requirement> names; ///< `matchFields`, which can only be about `metadata.name`.
  std::string malformed;          ///< What is wrong with the term, if anything.

  bool matches(const node& candidate) const;
  bool operator==(const node_selector_term&) const = default;
};

struct node_selector {
  /// A node has to match one of these. Absent is not the same as empty, which no node satisfies.
  std::optional<interned_list<node_selector_term>> terms;

  bool matches(const node& candidate) const;
  bool operator==(const node_selector&) const = default;
};

struct preferred_term {
  std::int32_t weight = 0;
  node_selector_term preference;
  bool operator==(const preferred_term&) const = default;
};

struct node_affinity {
  node_selector required;
  interned_list<preferred_term> preferred;

  bool allows(const node& candidate) const { return required.matches(candidate); }
  /// If every required term names its nodes, as in a DaemonSet's pod: the only names that can be allowed.
  std::optional<std::vector<std::string>> named_nodes() const;
  /// The sum of the weights of the preferred terms that match.
  std::int32_t preference_for(const node& candidate) const;
  bool operator==(const node_affinity&) const = default;
};

} // namespace usher::model
