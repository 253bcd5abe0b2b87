#include "usher/model/objects/declared_kind.hpp"

#include "usher/model/objects/group_membership.hpp"

namespace usher::model {
namespace {

void declare_as_add_on(declared_kind& kind) {
  using enum resource;
  kind.options.need = presence::optional;
  if (kind.id == finished_members) {
    kind.served_with = coscheduling_groups;
    kind.label_selector = pod_group_label;
  } else if (!is_pod_group(kind.id)) {
    kind.served_with = volcano_groups;
  }
  if (is_finished_member(kind.id))
    kind.field_selector = "status.phase!=Pending,status.phase!=Running,status.phase!=Unknown";
  if (is_pod_group(kind.id) || kind.id == queues)
    kind.served_marker = served_marker(kind.id);
  if (kind.id == volcano_groups || kind.id == queues)
    kind.forbidden_marker = forbidden_marker(kind.id);
}

} // namespace

std::string declared_kind::full_name() const {
  return std::string{names.plural}.append(names.group().empty() ? "" : ".").append(names.group());
}

declared_kind declare(resource built_in, kind_options options) {
  if (!is_built_in(built_in))
    throw input_error{"a custom kind is declared by its struct, as in declare<widget>()"};
  declared_kind kind{built_in, names_of(built_in), options};
  kind.is_vital = built_in == resource::nodes || built_in == resource::pods;
  kind.is_written = built_in == resource::pods || is_amended(built_in);
  kind.options.need = kind.is_vital ? presence::required : presence::if_served;
  kind.options.poll_interval.reset();
  if (built_in == resource::pods) {
    kind.field_selector = "status.phase!=Succeeded,status.phase!=Failed";
  } else if (built_in == resource::resource_claims) {
    kind.needs_whole_list =
      true; // A part might show a claim that waits, and not the claim that has its devices.
  } else if (built_in >= resource::coscheduling_groups) {
    declare_as_add_on(kind);
  }
  // What usher writes is in one version, and so are the definitions of add-ons.
  if (kind.options.need == presence::if_served && !kind.is_written && !kind.names.group().empty())
    kind.oldest_api_version = api_version_in(0, built_in);
  return kind;
}

declared_kind declare_for_release(int minor, resource built_in) {
  auto kind = declare(built_in);
  kind.names.api_version = api_version_in(minor, built_in);
  return kind;
}

kind_list declare_each(std::initializer_list<resource> built_in) {
  kind_list kinds;
  for (const auto kind : built_in)
    kinds.push_back(declare(kind));
  return kinds;
}

kind_list ungated_kinds() {
  kind_list kinds;
  for (std::size_t number = 0; number < resource_count; ++number)
    if (const auto kind = static_cast<resource>(number);
        kind != resource::device_taint_rules && kind != resource::pod_groups)
      kinds.push_back(declare(kind, {.in_queue = kind == resource::resource_claims,
                                     .in_shards = kind == resource::disruption_budgets}));
  return kinds;
}

} // namespace usher::model
