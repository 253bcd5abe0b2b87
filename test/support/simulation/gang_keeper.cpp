#include "usher/test/support/simulation/gang_keeper.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/test/support/queues.hpp"
#include "usher/test/support/simulation/protocol_checker.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::test {
namespace {

constexpr std::int64_t capability = 6000;

struct presence {
  std::vector<model::pod_ptr> bound;
  std::vector<model::pod_ptr> pending;
};

presence presence_of(const model::object_key& gang, const gang_keeper::pods_by_name& pods) {
  presence found;
  for (const auto& [name, pod] : pods)
    if (pod && group_of(*pod) == gang)
      (pod->node_name.empty() ? found.pending : found.bound).push_back(pod);
  return found;
}

} // namespace

gang_keeper::gang_keeper(actors::memory_cluster& cluster, std::uint32_t seed, bool understates)
  : cluster_(&cluster), roll_(seed), understates_(understates), has_queues_(seed % 3 == 2) {
  cluster.edit({.objects = {served_marker(model::resource::coscheduling_groups)}});
  if (!has_queues_)
    return;
  cluster.edit({.objects = volcano_markers()});
  cluster.edit(
    {.objects = {a_queue("capped", fmt::format("capability: {{cpu: {}m}}", capability)), a_queue("open")}});
}

model::object_key gang_keeper::key_of(const std::string& name) const {
  return {has_queues_ ? model::resource::volcano_groups : model::resource::coscheduling_groups, "default",
          name};
}

std::int64_t gang_keeper::used_under_ceiling(const pods_by_name& pods) const {
  std::int64_t sum = 0;
  for (const auto& [name, pod] : pods)
    if (const auto group = pod && !pod->node_name.empty() ? group_of(*pod) : std::nullopt)
      sum += gangs_.at(group->name).terms.queue == "capped" ? pod->spec.uses.request.cpu : 0;
  return sum;
}

void gang_keeper::begin(std::string& name) {
  name = fmt::format("gang{}", gangs_.size());
  auto& made =
    gangs_[name] = {.terms = {.minimum = 2 + roll_.below(4)}, .priority = roll_.one_of({0, 0, 1, 2})};
  made.size = made.terms.minimum + roll_.below(2);
  made.cpu = 500 + 500 * roll_.below(5);
  if (roll_.one_in(4)) {
    made.terms.topology_key = model::hostname_label;
    made.cpu = 500;
  }
  if (has_queues_)
    made.terms.queue = roll_.one_of({"capped", "open"});
  auto told = made.terms;
  told.minimum = understates_ ? 1 : told.minimum;
  cluster_->edit({.objects = {std::make_shared<const model::object>(
                    model::object{key_of(name), model::pod_group{told}})}});
}

void gang_keeper::churn(model::pod plain) {
  auto& name = roll_.element_of(current_);
  if (name.empty())
    begin(name);
  auto& own = gangs_.at(name);
  const auto member_name = [&](int number) { return fmt::format("{}-{}", name, number); };
  if (own.made >= own.size && roll_.one_in(5)) {
    for (int i = 0; i < own.size; ++i)
      cluster_->edit({.deleted_pods = {"default/" + member_name(i)}});
    cluster_->edit({.deleted_objects = {key_of(std::exchange(name, {}))}});
  } else if (own.made < own.size || roll_.one_in(4)) { // Later ones replace a member.
    plain.name = member_name(own.made++ % own.size);
    if (has_queues_)
      plain.spec.rare = a_task(name, 0).decoded()->spec.rare;
    else
      plain.labels = {{std::string{model::pod_group_label}, name}};
    plain.spec.uses.request.cpu = own.cpu;
    plain.spec.priority = own.priority;
    own.members.insert(plain.uid);
    cluster_->edit({.pods = {std::make_shared<const model::pod>(std::move(plain))}});
  }
}

void gang_keeper::note_bound(const model::pod& pod, const pods_by_name& pods) {
  require(used_under_ceiling(pods) <= capability, "no ceiling is passed", pod.name);
  if (const auto group = group_of(pod))
    gangs_.at(group->name).ever_bound.insert(pod.uid);
}

void gang_keeper::check_start(const model::pod& pod, const std::set<model::pod_uid>& under_way) const {
  const auto group = group_of(pod);
  if (!group)
    return;
  const auto& own = gangs_.at(group->name);
  const auto with_room = std::ranges::count_if(
    own.members, [&](const auto& uid) { return under_way.contains(uid) || own.ever_bound.contains(uid); });
  require(with_room >= own.terms.minimum,
          "all or nothing: no member gets room before its gang's minimum does", pod.name);
}

std::size_t gang_keeper::check_in_the_end(const pods_by_name& pods, std::span<const model::node_ptr> nodes,
                                          const placeholders& kept, bool only_cpu_matters) const {
  std::size_t whole = 0;
  for (const auto& [name, own] : gangs_) {
    whole += std::ssize(own.ever_bound) >= own.terms.minimum ? 1 : 0;
    const auto [bound, pending] = presence_of(key_of(name), pods);
    for (const auto& pod : bound)
      require(own.terms.topology_key.empty() || pod->node_name == bound.front()->node_name,
              "all or nothing: a gang keeps to one domain", name);
    for (const auto& pod : pending) {
      require(pod->nominated_node.empty(), "all or nothing: a gang that waits holds no room", pod->name);
      require(!pod->failure.reason.empty(), "all or nothing: a member that waits is told why", pod->name);
    }
    if (only_cpu_matters && !pending.empty())
      check_waiting(name, pods, nodes, kept);
  }
  return whole;
}

/// By arithmetic of its own, as all members are alike.
void gang_keeper::check_waiting(const std::string& name, const pods_by_name& pods,
                                std::span<const model::node_ptr> nodes, const placeholders& kept) const {
  const auto& own = gangs_.at(name);
  const auto [bound, pending] = presence_of(key_of(name), pods);
  std::int64_t room = 0;
  for (const auto& node : nodes) {
    auto free = node->allocatable.cpu;
    for (const auto& [any, pod] : pods)
      free -=
        pod && pod->node_name == node->name && (pod->spec.priority >= own.priority || pod->job() != nullptr)
          ? pod->spec.uses.request.cpu
          : 0;
    for (const auto& [where, each] : kept)
      if (where == node->name && each->reservation()->group != key_of(name))
        free = std::max<std::int64_t>(0, free - each->spec.uses.request.cpu);
    if (own.terms.topology_key.empty())
      room += free / own.cpu;
    else if (bound.empty() || bound.front()->node_name == node->name)
      room = std::max(room, free / own.cpu);
  }
  if (own.terms.queue ==
      "capped") { // Any other gang there may have been admitted, and be waiting for its pods.
    const auto is_rival = [&](const auto& each) {
      const auto group = each.second ? group_of(*each.second) : std::nullopt;
      return group && group->name != name && gangs_.at(group->name).terms.queue == "capped";
    };
    room = std::ranges::any_of(pods, is_rival) ? 0 : std::min(room, capability / own.cpu - std::ssize(bound));
  }
  require(std::min(room, std::ssize(pending)) <
            std::max<std::int64_t>(1, own.terms.minimum - std::ssize(bound)),
          "no pod is forgotten: this gang could be placed or completed", name);
}

} // namespace usher::test
