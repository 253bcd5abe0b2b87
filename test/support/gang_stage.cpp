#include "usher/test/support/gang_stage.hpp"

#include "usher/plugins/runtime/plain_loop.hpp"
#include "usher/scheduling/engine/inline_engine.hpp"
#include "usher/scheduling/gangs/gang_failure.hpp"

#include <fmt/format.h>

namespace usher::test {

gang_stage::gang_stage(std::vector<model::node_ptr> nodes, std::vector<model::pod_ptr> placed,
                       std::vector<model::object_ptr> objects, plugins::profiles_ptr profiles)
  : profiles_(std::move(profiles)),
    box_({.nodes = std::move(nodes), .pods = std::move(placed), .objects = std::move(objects)}, *profiles_) {}

std::string gang_stage::turn(const std::vector<model::pod_ptr>& members, bool by_engine) {
  using namespace scheduling;
  const auto& profile = profiles_->all.front();
  const auto& nodes = box_.nodes();
  const auto in = membership_of(profile, *members.front(), nodes).value();
  auto course =
    classify_member(profile, *members.front(), in, {members.size(), [&] { return members; }}, nodes);
  if (const auto* held = std::get_if<stand_by>(&course))
    return held->why.message;
  auto& [who, domains] = std::get<go_together>(course);
  inline_engine engine{profiles_, nodes};
  auto scratch = box_.begin_transaction();
  gang_cycle steps{{{profiles_, &profile}, in, who, {&nodes}}, std::move(domains), scratch};
  for (decisions = 0; const auto attempt = steps.next_attempt(); ++decisions) {
    for (const auto& each : scratch.take_changes())
      engine.follow(each);
    steps.record(by_engine ? engine.decide(attempt) : plain_loop(profile, *attempt, nodes).outcome);
  }
  if (scratch.mark() != 0)
    throw std::logic_error{"a turn has left changes behind"};
  outcome = steps.take_outcome();
  if (outcome.how != gang_outcome::ending::placed && outcome.how != gang_outcome::ending::preempts)
    return summary_of(who, outcome);
  std::vector<std::string> words;
  for (const auto& each : outcome.members.assigned) {
    for (const auto& victim : each.victims)
      words.push_back('-' + victim->name);
    words.push_back(each.chosen.pod().name + ':' + each.chosen.node);
  }
  return fmt::to_string(fmt::join(words, " "));
}

a_pod filler(std::string_view name, std::string_view node, int cpu, int priority) {
  return a_pod{name}.requests(fmt::format("cpu: {}", cpu)).on(node).priority(priority);
}

} // namespace usher::test
