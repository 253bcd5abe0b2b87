#include "usher/model/extras.hpp"

#include <algorithm>

namespace usher::model {

bool name_set::contains(std::string_view name) const {
  return has_all || std::ranges::find(names, name) != names.end();
}

void name_set::add(const name_set& more) {
  has_all |= more.has_all;
  for (const auto& name : more.names)
    if (!contains(name))
      names.push_back(name);
}

void extras::add(const extras& more) {
  pod_annotations.add(more.pod_annotations);
  node_annotations.add(more.node_annotations);
  object_metadata |= more.object_metadata;
  pod_details |= more.pod_details;
  managed_resources.add(more.managed_resources);
  whole_pods.add(more.whole_pods);
  whole_placed_pods |= more.whole_placed_pods;
  whole_nodes |= more.whole_nodes;
  move_facts |= more.move_facts;
}

bool extras::covers(const extras& wanted) const {
  auto both = *this;
  both.add(wanted);
  return both == *this;
}

} // namespace usher::model
