#pragma once

#include "usher/model/formats/field.hpp"
#include "usher/model/object.hpp"

#include <functional>

/// How a plugin says which kinds of object it reads. Nodes and pods go without saying.
namespace usher::model {

/// What happens while a kind cannot be listed. The strictest comes first.
enum class presence : std::uint8_t {
  required,  ///< Nothing is scheduled.
  if_served, ///< The same, but a kind that the server does not have counts as empty.
  optional,  ///< Scheduling goes on with the objects of the last list, or with none.
};

/// What a plugin chooses about a kind. The coordinator always has the objects.
struct kind_options {
  /// usher chooses this and `poll_interval` for a built-in kind.
  presence need = presence::required;
  /// For an API that has no watch: the pause between one list and the next.
  std::optional<duration> poll_interval;
  bool in_queue = false; ///< Whether PreEnqueue reads the objects.
  /// Whether Filter, Score or PostFilter's search reads the objects. Every shard then has all of them, and
  /// each change drops the shortlists.
  bool in_shards = false;
  /// Whether a change is shown to the plugin's `may_help`. If no plugin wants that, the queue is not told.
  bool wakes_pods = true;
};

/// A kind, and how to get it. Make one with `declare`.
struct declared_kind {
  resource id = resource::nodes;
  resource_names names;
  kind_options options;

  // For a custom kind.
  const std::type_info* content = nullptr;
  custom_content (*decode)(const field& object) = nullptr;

  // For a built-in kind.
  std::string_view field_selector;
  std::string_view label_selector;
  /// If set, any version of the API from this one on will do, should the server lack that in `names`.
  std::string_view oldest_api_version;
  /// For an optional kind: another, without whose API this one counts as empty, and is not looked for.
  std::optional<resource> served_with;
  bool is_vital = false;         ///< No pod is scheduled well without it, so its watch is probed more often.
  bool is_written = false;       ///< A server's cache may lack the last writes of the previous scheduler.
  bool needs_whole_list = false; ///< Part of a list would mislead, so nothing is passed on before its end.
  object_ptr served_marker;      ///< If set, this object is in the table while the API is served.
  object_ptr forbidden_marker;   ///< Likewise while it may not be read.

  /// As RBAC and kubectl spell it, such as `replicasets.apps`.
  std::string full_name() const;
};

using kind_list = std::vector<declared_kind>;

declared_kind declare(resource built_in, kind_options options = {});
/// The same, in the version of its API that release 1.`minor` serves.
declared_kind declare_for_release(int minor, resource built_in);
/// Built-in kinds that only the coordinator reads.
kind_list declare_each(std::initializer_list<resource> built_in);

template <custom_kind Content>
declared_kind declare(kind_options options = {}) {
  return {kind_of<Content>(), Content::names, options, &typeid(Content),
          [](const field& source) { return custom_content::of(Content::decode(source)); }};
}

/// The built-in kinds that need no feature gate. ResourceClaims go to the queue, and PodDisruptionBudgets to
/// the shards.
kind_list ungated_kinds();

} // namespace usher::model
