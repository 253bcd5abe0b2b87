#pragma once

#include "usher/actors/https/http_message.hpp"

#include <optional>

/// The API that the API server passes on to usher, if an APIService says so. Its one resource has the
/// explanation of the pod of the same name:
///
///     GET /apis/explain.usher/v1/namespaces/NAMESPACE/explanations/NAME
///
/// The API server keeps the caller's credential, and says as a front proxy who that is.
namespace usher::actors::explain_api {

inline constexpr std::string_view group_version = "explain.usher/v1";
inline constexpr std::string_view kind = "Explanation";
inline constexpr std::string_view root = "/apis/explain.usher/v1";

struct pod_name {
  std::string namespace_name;
  std::string name;

  /// Whether both parts are made as Kubernetes' names are, so that neither needs escaping.
  bool is_valid() const;
  std::string full_name() const { return namespace_name + '/' + name; }
};

/// For a name that is valid.
std::string path_of(const pod_name& pod);
/// Nothing unless the path is that of an explanation. Both the check of the caller and the page go by this.
std::optional<pod_name> pod_in(std::string_view path);

/// Nothing unless the path is that of the group or of its version.
std::optional<http_response> discovery_document(std::string_view path);

} // namespace usher::actors::explain_api
