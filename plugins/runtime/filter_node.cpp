#include "usher/plugins/framework/filter_node.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/runtime/profile.hpp"

#include <algorithm>
#include <ranges>

namespace usher::plugins {
namespace {

struct filter_run {
  const plugins::profile& profile;
  const plugins::attempt& attempt;
  const node_table& nodes;
  std::span<const model::pod* const> removed;
  bool only_pods_changed = false; ///< Since the node last passed, so most filters need not be asked again.
  /// If set, the filters after a rejection run too, and this gets all of them.
  full_rejection* all = nullptr;
  std::span<const pod_on_node> removed_elsewhere;
  removal_sums* sums = nullptr;

  filter_outcome once(const node_info& node, std::span<const model::pod* const> added = {}) const {
    filter_outcome first;
    for (const auto& [position, signature] : attempt.filters) {
      if (only_pods_changed && signature && !signature->reads_pods)
        continue;
      const auto& each = profile.filter[position];
      const subject who{*attempt.pod,
                        attempt.filter_notes[each.id],
                        nodes,
                        no_state,
                        {removed, added, removed_elsewhere, sums}};
      auto answer = each->filter(who, node);
      if (answer.passed())
        continue;
      if (all == nullptr || (answer.is_error() && first.verdict.passed()))
        return {std::move(answer), each.id};
      if (answer.is_error()) // The node is out already, and asking further must change no outcome.
        continue;
      all->verdict.code = std::max(all->verdict.code, answer.code);
      all->verdict.reasons.insert(all->verdict.reasons.end(), answer.reasons.begin(), answer.reasons.end());
      all->plugins |= just(each.id);
      if (first.verdict.passed())
        first = {std::move(answer), each.id};
    }
    return first;
  }

  filter_outcome with_nominees(const node_info& node) const {
    std::vector<const model::pod*> added;
    std::optional<node_info> crowded;
    const auto add = [&](const std::vector<model::pod_ptr>& waiting) {
      const auto before = added.size();
      for (const auto& each : waiting) {
        if (attempt.makes_way_for(*each)) {
          (crowded ? *crowded : crowded.emplace(node)).add({each});
          added.push_back(each.get());
        }
      }
      return added.size() > before;
    };
    auto outcome = add(node.nominees) ? once(*crowded, added) : filter_outcome{};
    return outcome.verdict.passed() && add(node.placeholders) ? with_placeholders(node, *crowded, added)
                                                              : outcome;
  }

  /// A node that fails without them too passes here, as the other reason says more.
  filter_outcome with_placeholders(const node_info& node, const node_info& crowded,
                                   std::span<const model::pod* const> added) const {
    auto first_only = *this;
    first_only.all = nullptr;
    auto outcome = first_only.once(crowded, added);
    if (outcome.verdict.passed() || outcome.verdict.is_error())
      return outcome;
    if (!first_only.once(node).verdict.passed())
      return {};
    const bool has_gang = std::ranges::any_of(
      node.placeholders, [](const model::pod_ptr& each) { return each->reservation()->is_for_gang(); });
    outcome.verdict = verdict::unschedulable(std::string{has_gang ? room_is_reserved : room_is_for_move});
    if (all != nullptr)
      *all = {outcome.verdict, just(outcome.plugin)};
    return outcome;
  }

  /// A nominee may never arrive, so the pod must not depend on it either.
  filter_outcome twice(const node_info& node) const {
    auto outcome = with_nominees(node);
    return outcome.verdict.passed() ? once(node) : outcome;
  }
};

} // namespace

filter_outcome filter_node(const profile& profile, const attempt& attempt, const node_table& nodes,
                           const node_info& node) {
  return filter_run{profile, attempt, nodes}.twice(node);
}

full_rejection filter_fully(const profile& profile, const attempt& attempt, const node_table& nodes,
                            const node_info& node) {
  full_rejection all;
  auto [first, plugin] = filter_run{profile, attempt, nodes, {}, false, &all}.twice(node);
  return first.is_error() ? full_rejection{std::move(first), just(plugin)} : all;
}

filter_outcome filter_with_nominees(const profile& profile, const attempt& attempt, const node_table& nodes,
                                    const node_info& node) {
  return filter_run{profile, attempt, nodes}.with_nominees(node);
}

std::optional<signature> joint_filter_signature(const attempt& attempt) {
  if (std::ranges::any_of(attempt.filters, [](const active_plugin& each) { return !each.signature; }))
    return std::nullopt;
  return signature::with_pods(attempt.pod->spec.scheduler_name, attempt.pod->spec.priority, attempt.filters,
                              attempt.exceptions);
}

trial::trial(const profile& profile, const attempt& attempt, const node_table& nodes, const node_info& node,
             std::span<const placed_pod* const> leaving, std::vector<pod_on_node> leaving_elsewhere)
  : profile_(profile), attempt_(attempt), nodes_(nodes), node_{.row = node.row,
                                                               .node = node.node,
                                                               .last_chosen = node.last_chosen,
                                                               .nominees = node.nominees,
                                                               .local_objects = node.local_objects,
                                                               .placeholders = node.placeholders},
    removed_elsewhere_(std::move(leaving_elsewhere)) {
  std::vector<bool> leaves(node.pods.size());
  removed_.reserve(leaving.size());
  for (const auto* placed : leaving | std::views::reverse) {
    sums_.note_removed(placed->pod.get());
    leaves[placed - node.pods.data()] = true;
    removed_.push_back(placed->pod.get());
  }
  node_.pods.reserve(node.pods.size());
  for (std::size_t i = 0; i < node.pods.size(); ++i)
    if (!leaves[i])
      node_.add(node.pods[i]);
}

filter_outcome trial::filter() const {
  return filter_run{profile_, attempt_, nodes_, removed_, false, nullptr, removed_elsewhere_, &sums_}.twice(
    node_);
}

bool trial::still_passes() const {
  return filter_run{profile_, attempt_, nodes_, removed_, true, nullptr, removed_elsewhere_, &sums_}
    .twice(node_)
    .verdict.passed();
}

void trial::put_back(const placed_pod& placed) {
  node_.add(placed);
  removed_.erase(std::prev(std::find(removed_.rbegin(), removed_.rend(), placed.pod.get()).base()));
  sums_.note_kept(placed.pod.get());
}

void trial::take_off_last() {
  sums_.note_removed(removed_.emplace_back(node_.pods.back().pod.get()));
  node_.pods.pop_back();
}

bool trial::try_to_keep(const placed_pod& placed) {
  auto used_without = node_.used;
  put_back(placed);
  if (still_passes())
    return true;
  take_off_last();
  node_.used = std::move(used_without);
  return false;
}

bool trial::try_to_keep_group(std::span<const placed_pod* const> members) {
  auto before = std::tuple{node_.used, removed_elsewhere_};
  for (const auto* placed : members)
    put_back(*placed);
  std::erase_if(removed_elsewhere_, [group = group_of(*members.front()->pod)](const pod_on_node& each) {
    return group_of(*each.pod) == group;
  });
  if (still_passes())
    return true;
  for (std::size_t i = 0; i < members.size(); ++i)
    take_off_last();
  std::tie(node_.used, removed_elsewhere_) = std::move(before);
  return false;
}

} // namespace usher::plugins
