#pragma once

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

  bool selects(const model::pod& pod) const;
};

/// Placed pods that a rule counts: those that a query selects, or those that carry an affinity term.
using pod_matcher = std::variant<pod_query, model::affinity_term>;

/// How many times the pod counts in the group. It may carry one term twice.
std::int32_t share_in(const pod_matcher& group, const model::pod& pod);

/// Whether the term of a placed pod applies to `pod`, whose namespace has these labels.
bool applies_to(const model::affinity_term& term, const model::pod& pod,
                const model::label_set& namespace_labels);

} // namespace usher::plugins
