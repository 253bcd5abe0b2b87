#pragma once

#include "usher/model/node.hpp"
#include "usher/model/selector.hpp"

/// Architectures and operating systems. An image that is made for one does not run on another.
namespace usher::model {

/// A part is empty if the node's labels do not give it.
struct platform {
  std::string architecture;
  std::string system;

  static platform of(const node& candidate);
  /// Whether no part that both give differs.
  bool may_be(const platform& other) const;
  bool operator==(const platform&) const = default;
};

/// Kubernetes' name for an architecture or an operating system, such as `amd64` for `x86_64`. Empty for any
/// other word.
std::string_view platform_name(std::string_view word);

/// By its key, as with `kubernetes.io/arch`, or by its value, as with `dedicated=windows`.
bool is_about_platform(const taint& mark);
bool is_about_platform(const requirement& wanted);

} // namespace usher::model
