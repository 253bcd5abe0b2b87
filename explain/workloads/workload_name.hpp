#pragma once

#include "usher/explain/manifests/document.hpp"

namespace usher::model {

/// Names an object that has pods, of whatever kind.
struct workload_name {
  std::string kind;
  std::string namespace_name;
  std::string name;
  std::string role; ///< Tells apart the pods of one training job, such as `worker`.

  static workload_name of(const document& source) {
    return {source.kind, namespace_of(source.object), source.object["metadata"]["name"].string()};
  }

  std::string text() const { return kind + ' ' + namespace_name + '/' + name; }
  auto operator<=>(const workload_name&) const = default;
};

} // namespace usher::model
