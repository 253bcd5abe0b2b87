#pragma once

#include "usher/model/pod.hpp"

#include <span>

namespace usher::plugins {

/// Who reads an explanation. The built-in plugins name other pods only through this.
struct audience {
  std::string visible_namespace; ///< Empty if the reader may see them all.

  bool sees(std::string_view namespace_name) const {
    return visible_namespace.empty() || namespace_name == visible_namespace;
  }

  /// Such as `a/web, a/db and 2 pods of other namespaces`. It names the first `most` that the reader may see,
  /// and counts the `unseen` with those that the reader may not.
  std::string listed(std::span<const model::pod_ptr> pods, std::size_t most, std::size_t unseen = 0) const;
};

} // namespace usher::plugins
