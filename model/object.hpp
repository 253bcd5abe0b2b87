#pragma once

#include "usher/model/api_resource.hpp"
#include "usher/model/selector.hpp"

#include <memory>
#include <variant>

namespace usher::model {

struct object_key {
  resource kind = resource::namespaces;
  std::string namespace_name; ///< Empty for a Namespace.
  std::string name;
  bool operator==(const object_key&) const = default;
};

struct namespace_labels {
  label_set labels;
  bool operator==(const namespace_labels&) const = default;
};

/// A Service, ReplicationController, ReplicaSet or StatefulSet.
struct workload {
  label_selector selector;
  bool operator==(const workload&) const = default;
};

struct disruption_budget {
  label_selector selector;
  std::int32_t disruptions_allowed = 0;
  std::vector<std::string> disrupted_pods; ///< Already deducted from `disruptions_allowed`. Sorted.
  bool operator==(const disruption_budget&) const = default;
};

struct volume_claim {
  bool is_exclusive = false; ///< It has the access mode ReadWriteOncePod.
  bool operator==(const volume_claim&) const = default;
};

/// What scheduling reads of an object that is neither a Node nor a Pod.
struct object {
  object_key key;
  std::variant<namespace_labels, workload, disruption_budget, volume_claim> content;

  template <class Content>
  const Content& as() const {
    return std::get<Content>(content);
  }
  bool operator==(const object&) const = default;
};

using object_ptr = std::shared_ptr<const object>;

} // namespace usher::model

template <>
struct std::hash<usher::model::object_key> {
  std::size_t operator()(const usher::model::object_key& key) const {
    const std::hash<std::string> of;
    return (of(key.namespace_name) * 31 + of(key.name)) * 31 + static_cast<std::size_t>(key.kind);
  }
};
