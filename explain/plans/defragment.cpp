#include "usher/explain/plans/goals.hpp"
#include "usher/explain/plans/room_maker.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/runtime/plain_loop.hpp"
#include "usher/scheduling/cycle/run_to_end.hpp"
#include "usher/scheduling/gangs/gang_cycle.hpp"

namespace usher::explain {
namespace {

/// Each failure costs a look at every node, so only so many kinds of pods and gangs are tried in vain.
constexpr std::size_t most_failed_kinds = 256;

class pending_placer {
public:
  pending_placer(working_cluster& cluster, mover& moves, bool clears)
    : cluster_(cluster), mover_(moves), room_(cluster, moves), clears_(clears) {}

  unmet_goals run() && {
    std::unordered_map<model::object_key, std::vector<pod_index>> gangs;
    std::vector<pod_index> waiting;
    for (pod_index index = 0; index < cluster_.pods().size(); ++index) {
      if (cluster_.pod(index).node != no_node)
        continue;
      waiting.push_back(index);
      if (const auto group = group_of(*cluster_.pod(index).original))
        gangs[*group].push_back(index);
    }
    for (const auto index : waiting) {
      const auto group = group_of(*cluster_.pod(index).original);
      if (const auto members = group ? gangs.extract(*group) : decltype(gangs)::node_type{})
        place_members(members.mapped());
      else if (!group)
        place_alone(index);
    }
    return std::move(unmet_);
  }

private:
  bool may_clear() const { return clears_ && failures_ < most_failed_kinds; }

  void give_up(std::string subject, const std::string& reason) {
    unmet_.push_back({plugins::goal::defragment, std::move(subject),
                      may_clear() ? reason : "it has not been tried, as so many others have failed"});
    ++failures_;
  }

  bool place(pod_index index, std::span<const node_index> among, pod_index first, const std::string& holder) {
    const move_order as_is{
      .rank = [&](node_index host) { return mover_.cost_of_filling(host) + mover_.usual_rank(index, host); },
      .choices = mover_.usual_choices(),
      .room = first,
      .among = among};
    if (mover_.move(index, as_is))
      return true;
    refusal_ = mover_.refusal();
    // An empty node may be what the next pod needs, or be about to go.
    const auto rank = [&](node_index host) {
      const auto& node = cluster_.node(host);
      return (node.workloads.empty() ? 2.0 : 0.0) + (cluster_.is_hot(node) ? 1.0 : 0.0);
    };
    return may_clear() &&
           room_.place(index, among, {.why = "to make room for " + holder, .rank = rank, .room = first});
  }

  void place_alone(pod_index index) {
    const auto& own = cluster_.pod(index);
    const auto& pod = *own.original;
    auto kind = model::hash_bytes(pod.namespace_name, model::mix(own.node_choice, pod.labels.hash()));
    kind = model::hash_of(pod.spec.uses, model::mix(kind, pod.spec.affinity_terms.hash()));
    if (pod.labels.empty()) // Nothing says that it is a replica.
      kind = model::mix(model::mix(kind, pod.spec.volume_claims.hash()), pod.spec.resource_claims.hash());
    if (failed_kinds_.contains(kind) || place(index, {}, index, pod.full_name()))
      return;
    failed_kinds_.insert(kind);
    give_up(pod.full_name(), "no moves make room for it: " + (may_clear() ? obstacle_to(index) : refusal_));
  }

  /// If a node is large enough, what keeps it from being cleared.
  std::string obstacle_to(pod_index index) {
    const auto& need = cluster_.pod(index).need;
    const plan_pod* pinned = nullptr;
    bool may_be_cleared = false;
    for (node_index host = 0; host < cluster_.nodes().size(); ++host) {
      const auto& node = cluster_.node(host);
      if (!mover_.admits(index, host))
        continue;
      if (fits_in(need, node.free))
        return refusal_;
      auto without_loose = node.free, without_any = node.free;
      const plan_pod* largest = nullptr;
      for (const auto each : node.workloads) {
        const auto& pod = cluster_.pod(each);
        add_to(without_any, pod.takes());
        if (pod.pin.empty())
          add_to(without_loose, pod.takes());
        else if (largest == nullptr ||
                 cluster_.scale().size_of(pod.takes()) > cluster_.scale().size_of(largest->takes()))
          largest = &pod;
      }
      may_be_cleared |= fits_in(need, without_loose);
      if (pinned == nullptr && fits_in(need, without_any) && !fits_in(need, without_loose))
        pinned = largest;
    }
    return pinned != nullptr ? pinned->original->full_name() + " is in its way, and " + pinned->pin
           : may_be_cleared  ? "the pods in its way have nowhere else to go"
                             : "no node that would do is large enough";
  }

  void place_members(const std::vector<pod_index>& members) {
    const auto& first = *cluster_.pod(members.front()).original;
    const auto& profile = *cluster_.request().profiles->of(first);
    const auto in = scheduling::membership_of(profile, first, cluster_.table());
    if (in && !place_gang(profile, *in, members))
      return;
    for (const auto index : members)
      if (cluster_.pod(index).node == no_node)
        place_alone(index);
  }

  scheduling::course course_of(const plugins::profile& profile, const scheduling::membership& in,
                               const std::vector<pod_index>& members) const {
    std::vector<model::pod_ptr> pods;
    pods.reserve(members.size());
    for (const auto index : members)
      pods.push_back(cluster_.pod(index).original);
    return classify_member(profile, *pods.front(), in, {pods.size(), [&] { return pods; }}, cluster_.table());
  }

  /// Whether the scheduler's own cycle would start the gang now, with no victim.
  bool would_start(const plugins::profile& profile, const scheduling::membership& in,
                   const scheduling::go_together& course) {
    const auto& table = cluster_.table();
    auto scratch = cluster_.transaction().begin_nested();
    scheduling::gang_cycle turn{
      {{cluster_.request().profiles, &profile}, in, course.who, {&table}}, course.domains, scratch};
    run_to_end(turn, [&](const plugins::attempt_ptr& attempt) {
      return plain_loop(profile, *attempt, table).outcome;
    });
    return turn.take_outcome().how == scheduling::gang_outcome::ending::placed;
  }

  /// How many pods it has moved. Nothing, and no change, unless that is below `bound`.
  std::optional<std::size_t> place_in(const plugins::domain& where, const scheduling::membership& in,
                                      const std::vector<pod_index>& needed, std::size_t bound) {
    std::vector<node_index> among;
    among.reserve(where.nodes.size());
    for (const auto* row : where.nodes)
      among.push_back(cluster_.index_of(*row));
    const auto within =
      std::make_shared<const plugins::confinement>(plugins::confinement::to(in.plugin.id, where));
    const auto before = cluster_.steps().size();
    std::size_t placed = 0;
    for (const auto index : needed) {
      cluster_.edit(index).within = within;
      if (!place(index, among, needed.front(), "the gang " + in.key.full_name()) ||
          cluster_.steps().size() - before - ++placed >= bound) {
        cluster_.take_back(before);
        return std::nullopt;
      }
    }
    return cluster_.steps().size() - before - placed;
  }

  /// Returns whether the gang has its minimum afterwards.
  bool place_gang(const plugins::profile& profile, const scheduling::membership& in,
                  const std::vector<pod_index>& members) {
    const auto course = course_of(profile, in, members);
    const auto* together = std::get_if<scheduling::go_together>(&course);
    if (const auto* held = std::get_if<scheduling::stand_by>(&course))
      unmet_.push_back({plugins::goal::defragment, "the gang " + in.key.full_name(), held->why.message});
    if (together == nullptr)
      return std::holds_alternative<scheduling::go_alone>(course);

    std::map<model::pod_uid, pod_index> by_uid;
    for (const auto index : members)
      by_uid[cluster_.pod(index).original->uid] = index;
    std::vector<pod_index> needed;
    for (const auto& each : std::span{together->who.pending}.first(together->who.needed()))
      needed.push_back(by_uid.at(each->uid));
    std::ranges::stable_sort(needed, std::greater{}, [&](pod_index each) {
      return cluster_.scale().size_of(cluster_.pod(each).need);
    });

    const auto before = cluster_.steps().size();
    const plugins::domain* best = nullptr;
    auto fewest = SIZE_MAX;
    for (const auto& each : together->domains) {
      const auto moves = place_in(each, in, needed, fewest);
      if (moves == 0U)
        return true;
      cluster_.take_back(before);
      if (moves)
        std::tie(best, fewest) = std::pair{&each, *moves};
    }
    if (best != nullptr && would_start(profile, in, *together))
      return false; // It has found a packing that needs no move.
    if (best != nullptr && place_in(*best, in, needed, SIZE_MAX) && is_proved(profile, in, *together, before))
      return true;
    cluster_.take_back(before);
    give_up("the gang " + in.key.full_name(), "no moves make room for its minimum");
    return false;
  }

  /// Whether it would start after the moves since `before`, without the members' placements.
  bool is_proved(const plugins::profile& profile, const scheduling::membership& in,
                 const scheduling::go_together& course, std::size_t before) {
    std::vector steps(cluster_.steps().begin() + static_cast<std::ptrdiff_t>(before), cluster_.steps().end());
    const auto placements =
      std::ranges::stable_partition(steps, [](const auto& each) { return each.from != no_node; });
    const auto repeat = [&](const plan_step& each) { return mover_.repeat(each); };
    cluster_.take_back(before);
    return std::all_of(steps.begin(), placements.begin(), repeat) && would_start(profile, in, course) &&
           std::ranges::all_of(placements, repeat);
  }

  working_cluster& cluster_;
  mover& mover_;
  room_maker room_;
  bool clears_;
  std::set<std::uint64_t> failed_kinds_;
  std::size_t failures_ = 0;
  std::string refusal_;
  unmet_goals unmet_;
};

} // namespace

void place_those_that_fit(working_cluster& cluster, mover& moves) {
  pending_placer{cluster, moves, false}.run();
}

unmet_goals defragment(working_cluster& cluster, mover& moves) {
  return pending_placer{cluster, moves, true}.run();
}

} // namespace usher::explain
