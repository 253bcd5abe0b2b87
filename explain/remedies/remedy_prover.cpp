#include "usher/explain/remedies/remedy_prover.hpp"

#include "usher/explain/causes/inspection.hpp"
#include "usher/explain/sandbox/node_copy.hpp"
#include "usher/model/taint_meaning.hpp"
#include "usher/model/words.hpp"
#include "usher/plugins/runtime/filter_on_node.hpp"
#include "usher/plugins/runtime/guard.hpp"
#include "usher/plugins/scheduling_gates.hpp"

#include <fmt/core.h>

namespace usher::explain {

namespace {

constexpr double cost_of_node = 2.5;

bool is_queued(const plugins::profile& profile, const model::pod& pod, const plugins::node_table& nodes) {
  return std::ranges::all_of(
    profile.pre_enqueue, [&](const auto& gate) { return gate->pre_enqueue(pod, nodes.objects()).passed(); });
}

/// Whether the pod now gets past a taint that tells of the node's state or platform.
bool tolerates_too_much(const model::pod& before, const model::pod& after, const model::node& node) {
  return std::ranges::any_of(node.taints, [&](const model::taint& mark) {
    return model::keeps_off({&mark, 1}, before.spec.tolerations) &&
           model::tolerates(after.spec.tolerations, mark) &&
           (meaning_of(mark) != model::taint_meaning::lasting || is_about_platform(mark));
  });
}

/// A JobSet's or a LeaderWorkerSet's webhook adds these, by the label of a group.
bool keeps_exclusive_terms(const model::pod& before, const model::pod& after) {
  const auto names_group = [](const model::requirement& each) {
    return each.key == "jobset.sigs.k8s.io/job-key" || each.key == "leaderworkerset.sigs.k8s.io/group-key";
  };
  return std::ranges::all_of(before.spec.affinity_terms, [&](const model::affinity_term& term) {
    return !term.selector || std::ranges::none_of(term.selector->requirements, names_group) ||
           std::ranges::count(after.spec.affinity_terms, term) > 0;
  });
}

/// As the queue would take them, and the largest first, which leaves the others the most choice.
void sort_for_placing(plugins::pod_places& pods) {
  std::ranges::sort(pods, [](const auto& first, const auto& second) {
    const auto &a = *first.first, &b = *second.first;
    return std::tie(b.spec.priority, b.spec.uses.request.cpu, b.spec.uses.request.memory, a.namespace_name,
                    a.name) < std::tie(a.spec.priority, a.spec.uses.request.cpu, a.spec.uses.request.memory,
                                       b.namespace_name, b.name);
  });
}

} // namespace

double proposal::cost() const {
  double sum = 0;
  for (const auto& each : edits)
    sum += each.cost;
  return sum;
}

plugins::pod_places proposal::moved() const {
  plugins::pod_places all;
  for (const auto& each : edits)
    all.insert(all.end(), each.moved.begin(), each.moved.end());
  return all;
}

remedy_prover::remedy_prover(const explanation& pending, const plugins::profile_set& profiles,
                             sandbox& cluster, redactor& words, pod_platforms platforms)
  : pending_(pending), profiles_(profiles), box_(cluster), words_(words), platforms_(std::move(platforms)),
    movable_(profiles, cluster.nodes()), bystanders_(profiles, *pending.profile, cluster.nodes()) {
  std::ranges::copy_if(pending.asked.others, std::back_inserter(pending_pods_), &model::pod::awaits_node);
  for (const auto& each : pending_pods_)
    if (auto node = own_node_of(*each); !node.empty())
      pending_daemons_.emplace(std::move(node), each);
  for (const auto& each : profiles.all) {
    auto plain = std::make_shared<plugins::profile>(each);
    plain->post_filter.clear();
    plain->permit.clear();
    std::erase_if(plain->reserve, [&](const auto& one) { return each.instances[one.id].guarded != nullptr; });
    plain_profiles_[&each] = std::move(plain);
  }
}

plugins::edit remedy_prover::node_like(const std::string& original) {
  return {
    "add a node like " + original, cost_of_node, [this, original](model::pod&, plugins::editable_cluster&) {
      box_.put_node_like(original, new_node_name);
      // A DaemonSet's pod that has found no room on the original gets there first on a new node.
      for (auto [each, end] = pending_daemons_.equal_range(original); each != end; ++each) {
        const auto copy = std::make_shared<const model::pod>(copy_for_node(*each->second, new_node_name));
        const auto& nodes = box_.nodes();
        const auto attempt = prepare_to_filter(*pending_.profile, copy, nodes);
        if (filter_on_node(*pending_.profile, attempt, nodes, *nodes.find(new_node_name)).verdict.passed())
          box_.place(copy, new_node_name);
      }
    }};
}

/// Calls `judge` with the pod and the cluster as changed. If a plugin throws, the result is empty.
template <class Judge>
auto remedy_prover::with(const proposal& tried, Judge judge) {
  const sandbox::experiment undone{box_};
  edit_record changes{box_};
  auto pod = std::make_shared<model::pod>(*pending_.attempt.pod);
  try {
    for (const auto& each : tried.edits)
      each.make(*pod, changes);
    return judge(model::pod_ptr{pod}, changes);
  } catch (const plugins::plugin_fault&) { // The guard has logged it.
    return decltype(judge(pod, changes)){};
  }
}

bool remedy_prover::lets_pod_fit(const proposal& tried) {
  return with(tried, [&](const model::pod_ptr& pod, edit_record& changes) {
    const auto& profile = *pending_.profile;
    const auto& nodes = changes.nodes();
    auto attempt = prepare_to_filter(profile, pod, nodes);
    if (pending_.gang)
      confine(attempt, profile, pending_.gang->within);
    const auto fits = [&](const plugins::node_info& row) {
      return row.node && filter_on_node(profile, attempt, nodes, row).verdict.passed();
    };
    const auto* meant = nodes.find(tried.node);
    return is_queued(profile, *pod, nodes) &&
           (tried.node.empty() ? std::ranges::any_of(nodes.rows(), fits) : meant != nullptr && fits(*meant));
  });
}

plugins::obstacles remedy_prover::obstacles_after(const proposal& tried) {
  return with(tried, [&](const model::pod_ptr& pod, edit_record& changes) {
    const auto& nodes = changes.nodes();
    inspection again{*pending_.profile, pod, nodes, words_};
    return again.general().empty() ? again.on(*nodes.find(tried.node)) : again.general();
  });
}

std::optional<remedy_prover::decision> remedy_prover::decide(const model::pod_ptr& pod,
                                                             const plugins::node_table& nodes) {
  const bool is_subject = pod->uid == pending_.attempt.pod->uid;
  const auto& profile = plain_profiles_.at(is_subject ? pending_.profile : profiles_.of(*pod));
  if (!is_queued(*profile, *pod, nodes))
    return std::nullopt;
  const auto attempt = std::make_shared<const plugins::attempt>(is_subject ? pending_.attempt_for(pod, nodes)
                                                                           : prepare(*profile, pod, nodes));
  auto ranked = plain_loop(*profile, *attempt, nodes);
  auto* winner = std::get_if<plugins::candidate>(&ranked.outcome);
  if (winner == nullptr || is_going_away(*nodes.find(winner->node)->node))
    return std::nullopt;
  decision made{
    {.attempt = attempt, .node = winner->node, .choices = std::move(winner->choices), .profile = profile},
    std::move(ranked.feasible)};
  if (plugins::effects unwanted; reserve_and_permit(made.chosen, nodes, unwanted, plugins::stopwatch::none()))
    return std::nullopt;
  return made;
}

/// The built-in plugins propose nothing that most of this would refuse, but an outside one may.
bool remedy_prover::is_allowed(const model::pod& changed, const edit_record& changes, const decision& made,
                               const plugins::node_table& nodes) const {
  const auto& pod = *pending_.attempt.pod;
  const auto is_lifted = [&](const std::string& gate) {
    return plugins::is_gate_of_controller(gate) && std::ranges::count(changed.spec.gates, gate) == 0;
  };
  const auto is_wrong_node = [&](const plugins::candidate& each) {
    const auto& node = *nodes.find(each.node)->node;
    return !platforms_.has(node) || tolerates_too_much(pod, changed, node);
  };
  const auto is_wrong_change = [&](const model::node_ptr& before) {
    return is_going_away(*before) || pending_.asked.drained_nodes.contains(before->name) ||
           model::platform::of(*before) != model::platform::of(*nodes.find(before->name)->node);
  };
  return own_node_of(pod) == own_node_of(changed) && keeps_exclusive_terms(pod, changed) &&
         std::ranges::none_of(pod.spec.gates, is_lifted) &&
         std::ranges::none_of(made.feasible, is_wrong_node) &&
         std::ranges::none_of(changes.changed_nodes, is_wrong_change) &&
         !takes_from_others(changes, pod, pending_pods_, nodes);
}

std::vector<std::string> remedy_prover::words_for_moves(const plugins::pod_places& from,
                                                        std::span<const std::string> to) const {
  std::vector<std::string> texts;
  std::map<std::string, std::pair<std::size_t, std::set<std::string>>> unseen; // By the node that they leave.
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (const auto& [pod, node] = from[i]; words_.reader().sees(pod->namespace_name)) {
      texts.push_back(fmt::format("move {} off {} to {}", pod->full_name(), node, to[i]));
    } else {
      ++unseen[node].first;
      unseen[node].second.insert(to[i]);
    }
  }
  for (const auto& [node, group] : unseen)
    texts.push_back(
      fmt::format("move {} off {} to {}", words_.reader().listed({}, 0, group.first), node,
                  model::listed(std::vector(group.second.begin(), group.second.end()), SIZE_MAX)));
  return texts;
}

remedy_prover::finding remedy_prover::carry_out(const proposal& tried, const model::pod_ptr& pod,
                                                edit_record& changes,
                                                std::vector<bystanders::breach>& breaches) {
  auto placing = box_.begin_transaction();
  const auto& nodes = placing.nodes();
  const auto own = decide(pod, nodes);
  if (!own || !is_allowed(*pod, changes, *own, nodes))
    return {};
  placing.assume(own->chosen);
  changes.placed.emplace_back(pod, own->chosen.node);

  sort_for_placing(changes.removed);
  std::vector<std::string> destinations;
  for (const auto& [moved, origin] : changes.removed) {
    const auto next = decide(std::make_shared<const model::pod>(as_pending(*moved)), nodes);
    const auto platform_at = [&](const std::string& name) {
      return model::platform::of(*nodes.find(name)->node);
    };
    if (next && next->chosen.node == origin)
      return {};
    if (!next || !platform_at(origin).may_be(platform_at(next->chosen.node)))
      return {.homeless = destinations.empty() ? moved : nullptr};
    placing.assume(next->chosen);
    changes.placed.emplace_back(moved, next->chosen.node);
    destinations.push_back(next->chosen.node);
  }

  // A new node is an empty domain, by which the spread of others is off until they are replaced.
  const bool minds_spread =
    tried.node != new_node_name || pod->spec.spread != pending_.attempt.pod->spec.spread;
  breaches = bystanders_.breaches_after(changes, *pod, minds_spread, nodes);
  remedy result{{}, own->chosen.node == new_node_name ? "" : own->chosen.node, own->feasible.size()};
  for (const auto& each : tried.edits)
    if (each.moved.empty())
      result.changes.push_back(each.text);
  std::ranges::move(words_for_moves(changes.removed, destinations), std::back_inserter(result.changes));
  for (const auto& [moved, origin] : changes.removed)
    result.moved.push_back(moved);
  return {std::move(result)};
}

remedy_prover::finding remedy_prover::prove(const proposal& tried) {
  if (!movable_.may_move(
        with(tried, [](const model::pod_ptr&, edit_record& changes) { return changes.removed; })))
    return {};
  std::vector<bystanders::breach> breaches;
  auto result = with(tried, [&](const model::pod_ptr& pod, edit_record& changes) {
    return carry_out(tried, pod, changes, breaches);
  });
  return bystanders_.has_all(breaches, box_.nodes()) ? result : finding{};
}

} // namespace usher::explain
