#pragma once

#include "usher/model/base/hashed.hpp"
#include "usher/model/pod.hpp"

#include <variant>

namespace usher::plugins {

/// Selects pods by namespace and labels. The default selects none.
struct pod_query {
  enum class counting : std::uint8_t { all, unless_terminating, none };

  std::vector<std::string> namespaces; ///< Sorted.
  bool any_namespace = false;
  model::label_selector labels;
  counting counts = counting::all; ///< Which of the selected pods are counted.

  /// Further ones, which a `namespaceSelector` has selected. Sorted, and shared by all queries that have it.
  model::hashed<std::vector<std::string>> selected_namespaces;

  bool includes(const std::string& namespace_name) const;
  /// Sorted.
  std::vector<std::string> all_namespaces() const;
  bool selects(const model::pod& pod) const;
  bool operator==(const pod_query&) const = default;
};

/// Stands for the pods that carry any of several affinity terms. No counts are kept for it.
struct term_set {
  std::vector<std::uint64_t> hashes; ///< Sorted.
  bool operator==(const term_set&) const = default;
};

/// Placed pods that a rule counts: those that a query selects, or those that carry an affinity term.
using pod_matcher = std::variant<pod_query, model::affinity_term, term_set>;
using pod_set = model::hashed<pod_matcher>;

/// How many times the pod counts in the group. It may carry one term twice.
std::int32_t share_in(const pod_matcher& group, const model::pod& pod);

/// Whether the term of a placed pod applies to `pod`, whose namespace has these labels.
bool applies_to(const model::affinity_term& term, const model::pod& pod,
                const model::label_set& namespace_labels);

} // namespace usher::plugins
