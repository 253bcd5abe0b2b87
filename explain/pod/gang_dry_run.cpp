#include "usher/explain/pod/gang_dry_run.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/model/words.hpp"
#include "usher/scheduling/gangs/gang_failure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace usher::explain {

using ending = scheduling::gang_outcome::ending;

gang_dry_run::gang_dry_run(const request& asked, model::pod_ptr pod, plugins::profiles_ptr profiles,
                           scheduling::membership in, sandbox& cluster, const model::logger& log)
  : asked_(asked), pod_(std::move(pod)), profiles_(std::move(profiles)), in_(std::move(in)),
    cluster_(cluster), log_(log) {
  for (const auto& each : asked.others)
    if (each->awaits_node() && group_of(*each) == in_.key)
      pending_.push_back(each->uid == pod_->uid ? pod_ : each);
  if (std::ranges::find(pending_, pod_) == pending_.end())
    pending_.push_back(pod_);
  tell(perform(asked.calls_extenders));
}

gang_turn gang_dry_run::perform(bool calls_extenders) {
  return gang_turn::of(*pod_, pending_, in_, profiles_, cluster_,
                       {.calls_extenders = calls_extenders, .uses_engine = asked_.uses_engine, .log = log_});
}

void gang_dry_run::tell(gang_turn shown) {
  story_ = {.name = in_.key.full_name(),
            .placed = scheduling::count_towards_minimum(in_.key, cluster_.nodes()),
            .pending = pending_.size(),
            .subject = pod_,
            .within = {in_.plugin.id}};
  if (const auto* group = content_of<model::pod_group>(in_.group))
    story_.minimum = group->terms.minimum;
  if (const auto* alone = std::get_if<scheduling::go_alone>(&shown.course))
    story_.within = alone->within;
  if (const auto* held = std::get_if<scheduling::stand_by>(&shown.course))
    failure_ = held->why;
  if (!shown.setting)
    return;

  const auto& [who, result] = std::tie(shown.setting->who, shown.outcome);
  const auto& assigned = result.members.assigned;
  const auto& others = result.members.others;
  story_.within = result.within;
  story_.headcount = headcount_of(who, result);
  for (const auto& each : assigned) {
    story_.assigned.emplace_back(each.chosen.attempt->pod, each.chosen.node);
    std::ranges::copy(each.victims, std::back_inserter(story_.victims));
  }
  story_.is_stuck = result.how == ending::unplaced && result.error.empty() && result.resource_gap.empty();
  if (!shown.setting->may_preempt())
    story_.bar_to_preemption = "its profile has no plugin at podGroupPostFilter";
  if (std::ranges::none_of(who.pending, [](const auto& each) { return each->spec.may_preempt; }))
    story_.bar_to_preemption = "its preemptionPolicy is Never";
  if (story_.is_stuck)
    story_.subject = others.front().attempt->pod;
  if (story_.is_stuck || result.how == ending::placed)
    for (auto each = assigned.begin();
         each != assigned.end() && each->chosen.pod().uid != story_.subject->uid; ++each)
      earlier_.push_back(each->chosen);
  if (result.how == ending::placed)
    return;

  failure_ = in_.refusal(summary_of(who, result));
  if (result.how != ending::preempts) {
    story_.victims.clear();
    return;
  }
  const auto own =
    std::ranges::find(assigned, pod_->uid, [](const auto& each) { return each.chosen.pod().uid; });
  failure_->nominated_node = own != assigned.end() ? own->chosen.node : ""; // The minimum may do without it.
  failure_->victims = story_.victims;
}

void gang_dry_run::set_scene(scheduling::transaction& cluster) const {
  if (story_.headcount.empty())
    return;
  for (const auto& each : pending_)
    cluster.end_nomination(*each);
  for (const auto& each : earlier_)
    cluster.assume(each);
}

bool gang_dry_run::is_placed() {
  const auto shown = perform(false);
  if (const auto* alone = std::get_if<scheduling::go_alone>(&shown.course);
      alone != nullptr && !story_.assigned.empty())
    return true; // A gang of one is an ordinary pod, and such a one has fitted.
  return shown.setting && shown.outcome.how == ending::placed;
}

std::vector<remedy> gang_dry_run::find_remedies(std::span<const std::string> models) {
  // Each try is a whole turn, which takes longer with more members and more nodes.
  const auto most_models_for_gang =
    std::max<std::size_t>(2, 1'000'000 / (pending_.size() * cluster_.nodes().node_count() + 1));
  std::vector<remedy> found;
  const auto fitting = story_.placed + story_.assigned.size();
  const auto missing = story_.minimum > fitting ? story_.minimum - fitting : 1;
  for (const auto& original : models.first(std::min(models.size(), most_models_for_gang))) {
    const auto fits_with = [&](std::size_t more_nodes) {
      const sandbox::experiment undone{cluster_};
      for (std::size_t i = 0; i < more_nodes; ++i)
        cluster_.put_node_like(original, fmt::format("new node {}", i));
      return is_placed();
    };
    if (!fits_with(missing))
      continue;
    const auto counts = std::views::iota(std::size_t{1}, missing);
    const auto too_few = std::ranges::partition_point(counts, std::not_fn(fits_with)) - counts.begin();
    found.push_back({{fmt::format("add {} like {}", model::counted(too_few + 1, "node"), original)}});
    break;
  }

  if (story_.assigned.empty())
    return found;
  const sandbox::experiment undone{cluster_};
  auto smaller = std::make_shared<model::object>(*in_.group);
  std::get<model::pod_group>(smaller->content).terms.minimum = static_cast<std::int32_t>(fitting);
  cluster_.put(std::move(smaller));
  if (is_placed())
    found.push_back(
      {{fmt::format("lower the group's {} to {}",
                    in_.key.kind == model::resource::pod_groups ? "minCount" : "minMember", fitting)}});
  return found;
}

} // namespace usher::explain
