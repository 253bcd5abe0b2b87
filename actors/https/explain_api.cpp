#include "usher/actors/https/explain_api.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

namespace usher::actors::explain_api {
namespace {

constexpr std::string_view namespaces = "/namespaces/";
constexpr std::string_view explanations = "/explanations/";

bool is_object_name(std::string_view text) {
  constexpr std::size_t longest = 253;
  return !text.empty() && text.size() <= longest && text.front() != '.' &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == text.npos;
}

} // namespace

bool pod_name::is_valid() const {
  return is_object_name(namespace_name) && is_object_name(name);
}

std::string path_of(const pod_name& pod) {
  return fmt::format("{}{}{}{}{}", root, namespaces, pod.namespace_name, explanations, pod.name);
}

std::optional<pod_name> pod_in(std::string_view path) {
  if (!path.starts_with(root) || !path.substr(root.size()).starts_with(namespaces))
    return std::nullopt;
  path.remove_prefix(root.size() + namespaces.size());
  const auto end = path.find('/');
  if (end == path.npos || !path.substr(end).starts_with(explanations))
    return std::nullopt;
  pod_name pod{std::string{path.substr(0, end)}, std::string{path.substr(end + explanations.size())}};
  return pod.is_valid() ? std::optional{std::move(pod)} : std::nullopt;
}

std::optional<http_response> discovery_document(std::string_view path) {
  namespace json = boost::json;
  json::object document{{"apiVersion", "v1"}};
  if (path == root) {
    // With no `list` or `delete`, the garbage collector and the deletion of a namespace pass the resource
    // over.
    document["kind"] = "APIResourceList";
    document["groupVersion"] = group_version;
    document["resources"].emplace_array().push_back({{"name", "explanations"},
                                                     {"singularName", "explanation"},
                                                     {"namespaced", true},
                                                     {"kind", kind},
                                                     {"verbs", json::array(1, "get")}});
  } else if (path == root.substr(0, root.rfind('/'))) {
    const auto slash = group_version.find('/');
    const json::object version{{"groupVersion", group_version}, {"version", group_version.substr(slash + 1)}};
    document["kind"] = "APIGroup";
    document["name"] = group_version.substr(0, slash);
    document["versions"].emplace_array().push_back(version);
    document["preferredVersion"] = version;
  } else {
    return std::nullopt;
  }
  return http_response::of_json(document);
}

} // namespace usher::actors::explain_api
