#pragma once

#include "usher/plugins/framework/node_table.hpp"
#include "usher/plugins/indexes/pods/query_index.hpp"

namespace usher::plugins {

/// The objects of one kind, by the pods that they select. One with an empty selector selects none.
template <model::resource Kind, class Content>
class selecting_objects final : public table_index {
public:
  void object_changed(const object_change& what) override {
    if (what.key().kind != Kind)
      return;
    index_.remove(what.before.get());
    if (what.after && !what.after->as<Content>().selector.requirements.empty())
      index_.add(what.after.get(),
                 {.namespaces = {what.key().namespace_name}, .labels = what.after->as<Content>().selector});
  }

  /// In no particular order.
  std::vector<const model::object*> selecting(const model::pod& pod) const {
    std::vector<const model::object*> found;
    for (const auto* each : index_.candidates_for(pod))
      if (each->key.namespace_name == pod.namespace_name &&
          each->template as<Content>().selector.matches(pod.labels))
        found.push_back(each);
    return found;
  }

private:
  query_index<const model::object> index_;
};

} // namespace usher::plugins
