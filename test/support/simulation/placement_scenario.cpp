#include "usher/test/support/simulation/placement_scenario.hpp"

#include "usher/config/profiles.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/random_objects.hpp"

namespace usher::test {
namespace {

constexpr int node_names = 6;
constexpr int pod_names = 80;

} // namespace

placement_scenario::placement_scenario(recorded_cluster& cluster, dice& roll, std::uint32_t seed,
                                       flaw planted, simulation_result& tally)
  : cluster_(cluster), roll_(roll), tally_(tally) {
  if (is_plain_ && roll_.one_in(2))
    claims_.emplace(cluster_.objects, node_names);
  if (is_plain_ && seed % 3 != 0)
    gangs_.emplace(cluster_.objects, seed, planted == flaw::gangs_are_understated);
}

/// The second has another profile, and its plugins have other numbers.
const plugins::profiles_ptr& placement_scenario::profiles(bool second) const {
  static const std::array both{
    profile_of(),
    build_profiles(
      configuration_of("profiles: [{schedulerName: other}, {schedulerName: default-scheduler, "
                       "plugins: {multiPoint: {disabled: [{name: NodeName}, {name: ImageLocality}]}}}]"),
      plugins::built_in_plugins({}), {})};
  return both[second ? 1 : 0];
}

void placement_scenario::churn() {
  const auto node = fmt::format("n{}", roll_.below(node_names));
  const auto pod = fmt::format("p{}", roll_.below(pod_names));
  const auto kind = roll_.below(20);
  if (claims_ && roll_.one_in(4))
    run_controllers();
  if (kind < 1) {
    cluster_.objects.edit({.objects = {random_object(roll_)}});
  } else if (kind < 2) {
    cluster_.objects.edit({.deleted_nodes = {node}});
  } else if (kind < 5) { // A node never shrinks, as then it could be overcommitted through no fault of ours.
    auto changed = *(is_plain_ ? model::node_ptr{a_host(node)} : random_node(roll_, node));
    changed.allocatable = sizes_.try_emplace(node, changed.allocatable).first->second;
    cluster_.objects.edit({.nodes = {std::make_shared<const model::node>(std::move(changed))}});
  } else if (kind < 9) {
    cluster_.objects.edit({.deleted_pods = {"default/" + pod}});
  } else if (gangs_ && kind < 18) {
    auto member = plain_pod("");
    member.uid = fmt::format("uid-{}", ++pods_made_);
    gangs_->churn(std::move(member));
  } else { // It may replace a pod of the same name.
    auto fresh = is_plain_ ? plain_pod(pod) : random_pod(roll_, pod, node_names);
    fresh.namespace_name = "default";
    fresh.uid = fmt::format("uid-{}", ++pods_made_);
    fresh.spec.scheduler_name = roll_.one_in(6) ? "other" : "default-scheduler";
    cluster_.objects.edit({.pods = {std::make_shared<const model::pod>(std::move(fresh))}});
  }
}

void placement_scenario::run_controllers() {
  if (claims_)
    claims_->collect(cluster_.pods);
  cluster_.record_changes();
}

bool placement_scenario::end_bound_pods() {
  messages::edit_cluster edits;
  for (const auto& [name, pod] : cluster_.pods)
    if (pod && !pod->node_name.empty())
      edits.deleted_pods.push_back(pod->full_name());
  cluster_.objects.edit(edits);
  return !edits.deleted_pods.empty();
}

model::pod placement_scenario::plain_pod(const std::string& name) {
  static const model::pod_ptr original = a_pod{};
  auto pod = *original;
  pod.name = name;
  pod.spec.priority = roll_.one_in(10) ? 1 : 0;
  pod.spec.uses.request.cpu = 1000 + 1000 * roll_.below(3);
  if (claims_) { // Then these should run out first.
    pod.spec.uses.request.cpu /= 3;
    claim_keeper::add_claims(roll_, pod);
  }
  return pod;
}

model::write_result placement_scenario::apply(const model::write& what) {
  auto result = cluster_.objects.apply(what);
  cluster_.record_changes();
  if (const auto* binding = std::get_if<model::bind_pod>(&what); binding != nullptr && result.succeeded()) {
    check_room(binding->node);
    if (gangs_)
      gangs_->note_bound(*binding->pod, cluster_.pods);
    if (claims_)
      claims_->check_bound(*binding->pod, a_host(binding->node));
  }
  if (std::holds_alternative<model::amend_object>(what) && result.succeeded()) {
    ++tally_.amendments;
    claims_.value().check_devices();
  }
  return result;
}

void placement_scenario::follow(replica& process) {
  if (gangs_)
    process.checker.on_start = [&gangs = *gangs_](const auto& pod, const auto& all) {
      gangs.check_start(pod, all);
    };
}

/// Only a binding adds to a node.
void placement_scenario::check_room(const std::string& node) const {
  model::resource_list used;
  for (const auto& [name, pod] : cluster_.pods)
    if (pod && pod->node_name == node)
      used += pod->spec.uses.request;
  used.for_each([&](std::string_view resource, std::int64_t amount) {
    require(amount <= sizes_.at(node)[resource], "no node is overcommitted",
            fmt::format("{} on {}", resource, node));
  });
}

void placement_scenario::check_in_the_end(const plugins::node_table& truth, const placeholders& kept) {
  if (!gangs_)
    return;
  std::vector<model::node_ptr> nodes;
  for (const auto& row : truth.rows())
    if (row.node)
      nodes.push_back(row.node);
  tally_.whole_gangs = gangs_->check_in_the_end(cluster_.pods, nodes, kept, !claims_);
}

} // namespace usher::test
