#pragma once

#include "usher/explain/manifests/document.hpp"
#include "usher/model/extras.hpp"
#include "usher/model/objects/declared_kind.hpp"

#include <optional>
#include <vector>

/// Which fields the API has in and around those that scheduling reads.
namespace usher::model {

/// What `explain` and `simulate` read: the watched kinds, and those that admission and controllers go by.
struct read_kind {
  std::string_view api_version;
  std::string_view kind;
  std::string_view plural;
  bool is_namespaced = true;
};

std::span<const read_kind> all_read_kinds();

/// Null for any other kind. Any version of the right API group will do, but not a namesake from another.
const read_kind* read_kind_of(const document& source);

/// Whether objects of this `read_kind` have pod templates.
bool is_workload_kind(std::string_view kind);
/// As kubectl and quotas have it, such as `deployments.apps`.
std::string resource_name_of(std::string_view workload_kind);

/// The same test for a kind that a plugin has declared.
bool is_of_kind(const document& source, const declared_kind& kind);
/// Whether the document is of the same API group, and its kind is nearly the same.
bool may_misspell(const document& source, const declared_kind& kind);

/// Their kind, if it is the CustomResourceDefinition of an add-on's PodGroups.
std::optional<resource> pod_groups_defined_by(const document& source);
/// As much of that as says that a cluster has the API.
boost::json::value pod_group_definition_stub(resource kind);

/// The kind that a document of no `read_kind` was probably meant to have.
const read_kind* meant_kind_of(const document& source);

/// The kind that such a document names, if its apiVersion is a slip. A custom resource has a dot in its
/// group.
const read_kind* kind_with_other_version(const document& source);

/// Each names a field that would be ignored, although it looks meant for scheduling, and says what to write.
std::vector<std::string> misspellings_in(const document& source);

/// The object with only the fields that scheduling reads, and the annotations in `more`. So it has no
/// environment, command, secret's name or driver's parameter.
boost::json::value scheduling_part_of(const document& source, const name_set& more);
boost::json::value scheduling_part_of_template(const field& model);

/// On a workload in a snapshot. It tells whether a manifest has the same templates, in the fields that are
/// left out too.
inline constexpr std::string_view template_digest_annotation = "usher/template-digest";

/// Whether that keeps the annotation whatever `more` is, as a built-in rule reads it.
bool is_always_kept(std::string_view annotation);

/// An object of a custom kind, whose decoder may read any field. Only its managedFields and kubectl's copy of
/// it are left out.
boost::json::value whole_of(const document& source, const declared_kind& kind);

} // namespace usher::model
