#include "usher/scheduling/moves/replacement.hpp"

namespace usher::scheduling {
namespace {

using model::pod_spec;

template <class List, class Item>
bool holds(const List& list, const Item& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

template <class Item>
model::interned_list<Item> union_of(const model::interned_list<Item>& a,
                                    const model::interned_list<Item>& b) {
  if (a == b)
    return a;
  auto all = a.copy();
  std::ranges::copy_if(b, std::back_inserter(all), [&](const Item& each) { return !holds(a, each); });
  return all;
}

/// Whether each term of `a` is one of `b` with more requirements.
bool narrows(const model::node_selector& a, const model::node_selector& b) {
  if (!a.terms || !b.terms)
    return !b.terms;
  return std::ranges::all_of(*a.terms, [&](const model::node_selector_term& own) {
    return std::ranges::any_of(*b.terms, [&](const model::node_selector_term& wider) {
      return std::ranges::all_of(wider.labels.requirements,
                                 [&](const auto& each) { return holds(own.labels.requirements, each); }) &&
             std::ranges::all_of(wider.names, [&](const auto& each) { return holds(own.names, each); });
    });
  });
}

model::label_set overlaid(const model::label_set& under, const model::label_set& over) {
  if (has_labels(under, over))
    return under;
  std::vector<model::label_view> changed;
  changed.reserve(over.size());
  for (const auto& [key, value] : over)
    changed.push_back({key, value});
  return under.with_all(changed);
}

/// A sidecar, a LimitRange or a vertical autoscaler may raise a request, and will again.
model::resource_list request_for(const model::resource_list& older, model::resource_list wanted,
                                 bool may_be_raised) {
  older.for_each([&](std::string_view resource, std::int64_t amount) {
    const auto own = wanted[resource];
    if (amount > own && (may_be_raised || (own == 0 && !model::is_scalar_resource(resource))))
      wanted.add(resource, amount - own);
  });
  return wanted;
}

void take_requests(const pod_spec& wanted, bool is_unchanged, pod_spec& into) {
  const bool may_be_raised = is_unchanged || into.images.size() > wanted.images.size();
  const auto before = into.uses.request;
  into.uses.request = request_for(before, wanted.uses.request, may_be_raised);
  if (into.uses.request != before) {
    into.scored_request = request_for(into.scored_request, wanted.scored_request, may_be_raised);
    into.uses.padded = {into.scored_request.cpu, into.scored_request.memory};
    if (wanted.rare->extended_requests != into.rare->extended_requests && !may_be_raised)
      into.rare.edit().extended_requests = wanted.rare->extended_requests;
  }
  if (!may_be_raised)
    into.uses.ports.clear();
  for (const auto& port : wanted.uses.ports)
    if (!holds(into.uses.ports, port))
      into.uses.ports.push_back(port);
}

/// Only the tolerations that Kubernetes' own admission adds are counted on.
void take_tolerations(const pod_spec& wanted, bool has_runtime_class, pod_spec& into) {
  const auto comes_again = [&](const model::toleration& each) {
    return has_runtime_class || holds(wanted.tolerations, each) || wanted.uses.request[each.key] > 0 ||
           (each.key.starts_with("node.kubernetes.io/") && each.key != "node.kubernetes.io/unschedulable");
  };
  if (!std::ranges::all_of(into.tolerations, comes_again))
    into.tolerations.edit([&](auto& all) { std::erase_if(all, std::not_fn(comes_again)); });
  if (!std::ranges::all_of(wanted.tolerations,
                           [&](const auto& each) { return holds(into.tolerations, each); }))
    into.tolerations = union_of(into.tolerations, wanted.tolerations);
}

/// A Deployment's template lacks that label, and the ReplicaSet that makes the replacement has it.
bool is_same_but_for_hash(model::spread_constraint own, const model::spread_constraint& wanted) {
  if (own.selector)
    std::erase_if(own.selector->requirements,
                  [](const auto& each) { return each.key == "pod-template-hash"; });
  return own == wanted;
}

void take_rules(const pod_spec& wanted, bool is_unchanged, pod_spec& into) {
  into.node_selector =
    is_unchanged ? overlaid(into.node_selector, wanted.node_selector) : wanted.node_selector;
  if (!is_unchanged || !narrows(into.affinity.required, wanted.affinity.required))
    into.affinity = wanted.affinity;
  // A template does not have all the labels that `matchLabelKeys` may name, so its terms may count too much.
  const auto is_known = [&](const model::spread_constraint& each) {
    return std::ranges::any_of(into.spread, [&](const model::spread_constraint& own) {
      return own.topology_key == each.topology_key && own.is_hard == each.is_hard &&
             own.max_skew <= each.max_skew;
    });
  };
  if (is_unchanged ? !std::ranges::all_of(wanted.spread, is_known)
                   : !std::ranges::equal(into.spread, wanted.spread, is_same_but_for_hash))
    into.spread = wanted.spread;
  if (!is_unchanged)
    into.affinity_terms = wanted.affinity_terms;
  else if (!wanted.affinity_terms.empty())
    into.affinity_terms = union_of(into.affinity_terms, wanted.affinity_terms);
}

/// A claim that is made for each pod has another name in the template.
model::interned_list<model::claim_use> with_shared(const model::interned_list<model::claim_use>& own,
                                                   const model::interned_list<model::claim_use>& wanted) {
  auto all = own;
  for (const auto& each : wanted)
    if (!each.is_generated && !holds(own, each))
      all.push_back(each);
  return all;
}

/// A StatefulSet makes a pod below its partition as it was.
bool keeps_its_revision(const model::pod& older, const plugins::pod_owner& owner) {
  return owner.partition > 0 &&
         model::parse_integer(older.name.substr(older.name.rfind('-') + 1)).value_or(0) < owner.partition;
}

} // namespace

const plugins::pod_owner* owner_of(const model::pod& pod, const plugins::node_table& cluster) {
  const auto key = plugins::owner_key_of(pod);
  const auto* found = key ? cluster.find(*key) : nullptr;
  return found != nullptr ? plugins::owner_in(*found) : nullptr;
}

model::pod replacement_of(const model::pod& older, const plugins::pod_owner* owner) {
  auto made = older;
  made.was_bound = true;
  made.node_name.clear();
  made.nominated_node.clear();
  made.failure = {};
  made.started_at = INT64_MAX;
  made.terminating = made.preempted = false;
  if (owner == nullptr || !owner->model || keeps_its_revision(older, *owner))
    return made;

  const auto& wanted = owner->model->spec;
  const auto* revision = find_label(older.labels, "controller-revision-hash");
  const bool is_unchanged = owner->has_fixed_template || owner->has_runtime_class ||
                            (revision != nullptr && *revision == owner->revision);
  made.labels = overlaid(older.labels, owner->model->labels);
  if (wanted.scheduler_name != pod_spec{}.scheduler_name) // Otherwise a webhook may choose the scheduler.
    made.spec.scheduler_name = wanted.scheduler_name;
  if (!is_unchanged)
    made.spec.gates = wanted.gates;
  take_requests(wanted, is_unchanged, made.spec);
  take_tolerations(wanted, owner->has_runtime_class, made.spec);
  take_rules(wanted, is_unchanged, made.spec);
  made.spec.volume_claims = with_shared(made.spec.volume_claims, wanted.volume_claims);
  made.spec.resource_claims = with_shared(made.spec.resource_claims, wanted.resource_claims);
  return made;
}

} // namespace usher::scheduling
