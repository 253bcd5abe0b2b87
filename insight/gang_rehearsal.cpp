#include "usher/insight/gang_rehearsal.hpp"

#include "usher/insight/extender_call.hpp"
#include "usher/insight/words.hpp"
#include "usher/model/groups.hpp"
#include "usher/plugins/gangs/gang_failure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace usher::insight {

using ending = plugins::gang_outcome::ending;

gang_rehearsal::gang_rehearsal(const question& asked, model::pod_ptr pod, const plugins::profile& rules,
                               plugins::membership in, sandbox& cluster, const model::logger& log)
  : asked_(asked), pod_(std::move(pod)), rules_(rules), in_(std::move(in)), cluster_(cluster), log_(log) {
  for (const auto& each : asked.others)
    if (each->awaits_node() && group_of(*each) == in_.key)
      pending_.push_back(each->uid == pod_->uid ? pod_ : each);
  if (std::ranges::find(pending_, pod_) == pending_.end())
    pending_.push_back(pod_);
  tell(perform(asked.calls_extenders));
}

gang_rehearsal::performance gang_rehearsal::perform(bool calls_extenders) {
  const auto& nodes = cluster_.nodes();
  auto in = in_;
  in.group = nodes.objects()[in.key];
  performance shown{muster(rules_, in, {pending_.size(), [&] { return pending_; }}, nodes)};
  auto* together = std::get_if<plugins::go_together>(&shown.course);
  if (together == nullptr)
    return shown;

  shown.setting = {{std::shared_ptr<void>{}, &rules_}, in, std::move(together->who), nullptr, log_};
  if (calls_extenders)
    shown.setting->newest_node = [&nodes](const std::string& name) { return nodes.find(name)->node; };
  const auto decide = asked_.engine ? asked_.engine(nodes) : nullptr;
  auto scratch = cluster_.open_draft();
  plugins::gang_turn turn{*shown.setting, std::move(together->domains), scratch};
  while (!turn.is_over()) {
    if (const auto plan = turn.next_attempt())
      turn.record(decide ? decide(plan, scratch.take_changes()) : plain_loop(rules_, *plan, nodes).outcome);
    call_extenders(rules_, turn.take_calls(),
                   [&](auto extender, const auto& reply) { turn.receive(extender, reply); });
  }
  shown.outcome = turn.take_outcome();
  return shown;
}

void gang_rehearsal::tell(performance shown) {
  story_ = {.name = in_.key.full_name(),
            .placed = plugins::count_towards_minimum(in_.key, cluster_.nodes()),
            .pending = pending_.size(),
            .subject = pod_,
            .rule = in_.plugin.id};
  if (const auto* group = content_of<model::pod_group>(in_.group))
    story_.minimum = group->terms.minimum;
  if (const auto* alone = std::get_if<plugins::go_alone>(&shown.course))
    story_.domain = alone->domain;
  if (const auto* held = std::get_if<plugins::stand_by>(&shown.course))
    failure_ = held->why;
  if (!shown.setting)
    return;

  const auto& [who, result] = std::tie(shown.setting->who, shown.outcome);
  const auto& [seats, others] = result.members;
  story_.domain = result.domain;
  story_.headcount = headcount_of(who, result);
  for (const auto& each : seats) {
    story_.seats.emplace_back(each.chosen.plan->pod, each.chosen.node);
    std::ranges::copy(each.victims, std::back_inserter(story_.victims));
  }
  story_.is_stuck = result.how == ending::unplaced && result.error.empty() && result.resource_gap.empty();
  if (story_.is_stuck)
    story_.subject = others.front().plan->pod;
  if (story_.is_stuck || result.how == ending::placed)
    for (auto each = seats.begin(); each != seats.end() && each->chosen.pod().uid != story_.subject->uid;
         ++each)
      earlier_.push_back(each->chosen);
  if (result.how == ending::placed)
    return;

  failure_ = in_.refusal(summary_of(who, result));
  if (result.how != ending::preempts) {
    story_.victims.clear();
    return;
  }
  const auto own =
    std::ranges::find(seats, pod_->uid, [](const auto& each) { return each.chosen.pod().uid; });
  failure_->nominated_node = own != seats.end() ? own->chosen.node : ""; // The minimum may do without it.
  failure_->victims = story_.victims;
}

void gang_rehearsal::set_scene(plugins::draft& cluster) const {
  if (story_.headcount.empty())
    return;
  for (const auto& each : pending_)
    cluster.end_nomination(*each);
  for (const auto& each : earlier_)
    cluster.hold(each);
}

bool gang_rehearsal::is_placed() {
  const auto shown = perform(false);
  if (const auto* alone = std::get_if<plugins::go_alone>(&shown.course);
      alone != nullptr && !story_.seats.empty())
    return true; // A gang of one is an ordinary pod, and such a one has fitted.
  return shown.setting && shown.outcome.how == ending::placed;
}

std::vector<remedy> gang_rehearsal::find_remedies(const std::string& model_node) {
  std::vector<remedy> found;
  const auto fitting = story_.placed + story_.seats.size();
  const auto missing = story_.minimum > fitting ? story_.minimum - fitting : 1;
  const auto fits_with = [&](std::size_t more_nodes) {
    const sandbox::trial undone{cluster_};
    for (std::size_t i = 0; i < more_nodes; ++i)
      cluster_.put_node_like(model_node, fmt::format("new node {}", i));
    return is_placed();
  };
  if (!model_node.empty() && fits_with(missing)) {
    const auto counts = std::views::iota(std::size_t{1}, missing);
    const auto too_few = std::ranges::partition_point(counts, std::not_fn(fits_with)) - counts.begin();
    found.push_back({{fmt::format("add {} like {}", counted(too_few + 1, "node"), model_node)}});
  }

  if (story_.seats.empty())
    return found;
  const sandbox::trial undone{cluster_};
  auto smaller = std::make_shared<model::object>(*in_.group);
  std::get<model::pod_group>(smaller->content).terms.minimum = static_cast<std::int32_t>(fitting);
  cluster_.put(std::move(smaller));
  if (is_placed())
    found.push_back(
      {{fmt::format("lower the group's {} to {}",
                    in_.key.kind == model::resource::pod_groups ? "minCount" : "minMember", fitting)}});
  return found;
}

} // namespace usher::insight
