#include "usher/explain/sandbox/node_copy.hpp"

#include "usher/model/formats/json_parser.hpp"
#include "usher/model/taint_meaning.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace usher::explain {

namespace {

/// What extenders are sent of a pod that is to be placed again.
model::whole_object without_node(const model::whole_object& bound) {
  auto pod =
    boost::json::parse(bound.json(), {}, {.max_depth = model::max_nesting, .allow_invalid_utf8 = true});
  pod.as_object().erase("status");
  pod.at("spec").as_object().erase("nodeName");
  return model::whole_object{serialize(pod)};
}

/// A pool or a role may be called what its only node is called.
bool is_own_name(const model::label& mark, const model::node& node) {
  const auto key = std::string_view{mark.key}.substr(mark.key.find('/') + 1);
  const auto mentions = [&](std::string_view word) { return key.find(word) != key.npos; };
  return mark.key == model::hostname_label ||
         (mark.value == node.name &&
          std::ranges::none_of(std::array{"pool", "group", "role", "zone"}, mentions));
}

} // namespace

model::node_ptr new_node_like(const model::node& original, const std::string& name) {
  auto copy = std::make_shared<model::node>(model::node{.name = name,
                                                        .allocatable = original.allocatable,
                                                        .annotations = original.annotations,
                                                        .whole = original.whole,
                                                        .declared_features = original.declared_features});
  for (const auto& each : original.taints)
    if (meaning_of(each) == model::taint_meaning::lasting)
      copy->taints.push_back(each);
  std::vector<model::label_view> labels;
  for (const auto& each : original.labels)
    if (!is_temporary(each, original))
      labels.push_back({each.key, is_own_name(each, original) ? name : each.value});
  copy->labels = model::label_set::of(labels);
  return copy;
}

model::object_ptr copy_for_node(const model::object& source, const std::string& original,
                                const std::string& name) {
  const auto* slice = std::get_if<model::resource_slice>(&source.content);
  const bool is_own = slice != nullptr
                        ? slice->reach && slice->reach->node == original
                        : source.key.kind == model::resource::csi_nodes && source.key.name == original;
  if (!is_own)
    return nullptr;
  auto copy = std::make_shared<model::object>(source);
  copy->key.name = slice != nullptr ? name + '-' + source.key.name : name;
  if (auto* own = std::get_if<model::resource_slice>(&copy->content)) {
    own->reach->node = name;
    own->pool = name + '/' + own->pool;
  }
  return copy;
}

void pin_to(model::pod& daemon, const std::string& node) {
  daemon.spec.affinity.required.terms.emplace().push_back(
    {.names = {{"metadata.name", model::selector_operator::in, {node}}}});
}

model::pod copy_for_node(const model::pod& source, const std::string& name) {
  auto copy = as_pending(source);
  copy.name = source.name + '-' + name;
  copy.uid = copy.full_name();
  copy.was_bound = false;
  copy.node_name = source.node_name.empty() ? "" : name;
  pin_to(copy, name);
  return copy;
}

model::pod as_pending(model::pod bound) {
  bound.was_bound = !bound.node_name.empty();
  if (bound.was_bound && !bound.whole.json().empty()) {
    auto whole = without_node(bound.whole);
    bound.whole = std::move(whole);
  }
  bound.node_name.clear();
  bound.nominated_node.clear();
  bound.failure = {};
  bound.started_at = INT64_MAX;
  bound.terminating = bound.preempted = bound.finished = false;
  return bound;
}

} // namespace usher::explain
