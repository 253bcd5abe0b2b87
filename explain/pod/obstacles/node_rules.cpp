// The rules that read only the Node: its cordon, taints, labels and declared features.

#include "usher/explain/pod/obstacles/obstacle.hpp"
#include "usher/explain/text/words.hpp"
#include "usher/plugins/node_declared_features.hpp"

#include <fmt/core.h>

namespace usher::explain {

namespace {

using model::requirement;
using model::selector_operator;

constexpr std::string_view cordon_taint = "node.kubernetes.io/unschedulable";

obstacle cordon_of(const model::node& node) {
  auto lift = edit::to_node("uncordon " + node.name, node.name, [](model::node& changed) {
    changed.unschedulable = false;
    std::erase_if(changed.taints, [](const auto& mark) { return mark.key == cordon_taint; });
  });
  lift.cost = 1.25;
  return {"cordon", "is cordoned", {std::move(lift)}};
}

obstacle taint_of(const model::node& node, const model::taint& mark) {
  const auto text = to_text(mark);
  obstacle result{"taint " + to_text(model::taint{mark.key, "", mark.effect}),
                  fmt::format("has the taint {}, which the pod does not tolerate", text)};
  if (mark.key.starts_with("node.kubernetes.io/")) { // It tells of a fault, and would be put back.
    result.ways = {edit::to_node(fmt::format("repair {}, so that it loses the taint {}", node.name, text),
                                 node.name,
                                 [mark](model::node& changed) { std::erase(changed.taints, mark); })};
    return result;
  }
  result.ways = {edit::to_pod("tolerate the taint " + text, 1.25,
                              [mark](model::pod& pod) {
                                pod.spec.tolerations.push_back(
                                  {mark.key, model::toleration_operator::equal, mark.value, mark.effect});
                              }),
                 edit::to_node(fmt::format("remove the taint {} from {}", text, node.name), node.name,
                               [mark](model::node& changed) { std::erase(changed.taints, mark); })};
  return result;
}

/// Labels that say what or where a node is are not for anybody to change.
bool is_fact(std::string_view key) {
  const auto domain = key.substr(0, key.find('/'));
  return domain != key && (domain.ends_with("kubernetes.io") || domain.ends_with("k8s.io")) &&
         domain != "node-role.kubernetes.io";
}

void add_relabelling(const model::node& node, const requirement& wanted, std::vector<edit>& ways) {
  const auto& key = wanted.key;
  const bool sets = wanted.op == selector_operator::in || wanted.op == selector_operator::exists;
  if (wanted.op > selector_operator::does_not_exist ||
      (is_fact(key) && find_label(node.labels, key) != nullptr))
    return;
  const auto value = wanted.values.empty() ? "true" : wanted.values.front();
  ways.push_back(edit::to_node(
    sets ? fmt::format("label {} with {}={}", node.name, key, value)
         : fmt::format("remove the label {} from {}", key, node.name),
    node.name, [key, value, sets](model::node& changed) {
      auto& labels = changed.labels;
      std::erase_if(labels, [&](const auto& each) { return each.key == key; });
      if (sets)
        labels.insert(std::ranges::lower_bound(labels, key, {}, &model::label::key), {key, value});
    }));
}

obstacle unmet(const model::node& node, const requirement& wanted, std::string_view source,
               bool is_about_name, std::function<void(model::pod&)> drop) {
  const auto text = to_text(wanted);
  obstacle result{
    "label " + text,
    is_about_name ? fmt::format("{} needs {}", source, text)
                  : fmt::format("{} needs {}; it has {}", source, text, label_text(node, wanted.key)),
    {edit::to_pod(fmt::format("drop {} from the pod's {}", text, source), 1.5, std::move(drop))}};
  if (!is_about_name)
    add_relabelling(node, wanted, result.ways);
  return result;
}

obstacles unmet_in_term(const model::node& node, const model::node_selector_term& term,
                        std::size_t position) {
  const auto drop = [position](const requirement& wanted) {
    return [position, wanted](model::pod& pod) {
      auto& terms = pod.spec.affinity.required.terms;
      if (!terms)
        return;
      auto& own = (*terms)[position];
      std::erase(own.labels.requirements, wanted);
      std::erase(own.names, wanted);
      if (own.labels.requirements.empty() && own.names.empty())
        terms.reset();
    };
  };
  obstacles found;
  if (!term.malformed.empty() || (term.labels.requirements.empty() && term.names.empty()))
    return {{"malformed term", "a term of the node affinity matches no node: " +
                                 (term.malformed.empty() ? "it is empty" : term.malformed)}};
  for (const auto& each : term.labels.requirements)
    if (!each.admits(find_label(node.labels, each.key)))
      found.push_back(unmet(node, each, "node affinity", false, drop(each)));
  for (const auto& each : term.names)
    if (!each.admits(&node.name))
      found.push_back(unmet(node, each, "node affinity", true, drop(each)));
  return found;
}

} // namespace

describer describe_cordon(const inquiry& /*about*/) {
  return
    [](const plugins::node_info& row, const plugins::verdict&) { return obstacles{cordon_of(*row.node)}; };
}

describer describe_taints(const inquiry& about) {
  return [about](const plugins::node_info& row, const plugins::verdict&) {
    obstacles found;
    for (const auto& mark : row.node->taints)
      if (model::keeps_off({&mark, 1}, about.pod.spec.tolerations))
        found.push_back(mark.key == cordon_taint ? cordon_of(*row.node) : taint_of(*row.node, mark));
    return found;
  };
}

describer describe_node_affinity(const inquiry& about) {
  return [&spec = about.pod.spec](const plugins::node_info& row, const plugins::verdict& answer) {
    const auto& node = *row.node;
    obstacles found;
    if (answer.message().find("scheduler-enforced") != std::string::npos)
      found.push_back({"added affinity", "does not match the addedAffinity of the scheduler's profile"});
    for (const auto& pair : spec.node_selector)
      if (!model::has_labels(node.labels, {pair}))
        found.push_back(unmet(node, {pair.key, selector_operator::in, {pair.value}}, "nodeSelector", false,
                              [pair](model::pod& pod) { std::erase(pod.spec.node_selector, pair); }));
    if (spec.affinity.allows(node))
      return found;
    obstacles nearest; // Any one term will do.
    for (std::size_t i = 0; i < spec.affinity.required.terms->size(); ++i)
      if (auto missing = unmet_in_term(node, (*spec.affinity.required.terms)[i], i);
          i == 0 || missing.size() < nearest.size())
        nearest = std::move(missing);
    std::ranges::move(nearest, std::back_inserter(found));
    return found;
  };
}

describer describe_declared_features(const inquiry& about) {
  return [&pod = about.pod](const plugins::node_info& row, const plugins::verdict&) {
    const auto& name = row.node->name;
    obstacles found;
    for (const auto& feature : plugins::missing_features(pod, *row.node))
      found.push_back({"feature " + feature,
                       "does not declare the feature " + feature,
                       {edit::to_node(fmt::format("run a kubelet with {} on {}", feature, name), name,
                                      [feature](model::node& changed) {
                                        auto& declared = changed.declared_features;
                                        declared.insert(std::ranges::lower_bound(declared, feature), feature);
                                      })}});
    return found;
  };
}

} // namespace usher::explain
