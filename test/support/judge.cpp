#include "usher/test/support/judge.hpp"

#include "usher/plugins/indexes/node_local/update_local_objects.hpp"
#include "usher/plugins/runtime/binding.hpp"

#include <fmt/format.h>

namespace usher::test {

using namespace plugins;

judge::judge(const std::vector<model::node_ptr>& nodes, const std::vector<model::pod_ptr>& pods,
             profiles_ptr profiles, const std::vector<model::object_ptr>& objects)
  : profiles_(std::move(profiles)) {
  profiles_->prepare_table(table_);
  for (const auto& node : nodes)
    table_.apply(node_change{nullptr, node});
  for (const auto& pod : pods)
    table_.apply(placement_change{
      .node = pod->node_name + pod->nominated_node, .after = pod, .is_nomination = pod->node_name.empty()});
  for (const auto& object : objects)
    table_.apply(object_change{nullptr, object});
  update_local_objects(table_);
}

judge::judge(const node_table& original, profiles_ptr profiles,
             const std::vector<std::pair<std::string, model::pod_ptr>>& kept)
  : profiles_(std::move(profiles)) {
  profiles_->prepare_table(table_);
  table_.set_time(original.time());
  original.for_each_named([&](const std::string& name, const node_info& row) {
    if (row.node)
      table_.apply(node_change{nullptr, row.node, row.last_chosen});
    for (const auto& placed : row.pods)
      table_.apply(placement_change{name, nullptr, placed.pod});
    for (const auto* list : {&row.nominees, &row.placeholders})
      for (const auto& pod : *list)
        table_.apply(placement_change{.node = name, .after = pod, .is_nomination = true});
  });
  for (const auto& [node, pod] : kept)
    table_.apply(placement_change{.node = node, .after = pod, .is_nomination = true});
  original.objects().for_each([&](const model::object_ptr& object) {
    table_.apply(object_change{nullptr, object});
  });
  update_local_objects(table_);
}

ranking judge::rank(const model::pod_ptr& pod) const {
  const auto& profile = profiles_->all.front();
  return plain_loop(profile, prepare(profile, pod, table_), table_);
}

std::string judge::decide(const model::pod_ptr& pod) const {
  const auto result = rank(pod).outcome;
  if (const auto* winner = std::get_if<candidate>(&result))
    return winner->node;
  const auto* error = std::get_if<attempt_error>(&result);
  return error != nullptr ? error->message : failure_of(pod).message;
}

std::string judge::fitting(const model::pod_ptr& pod) const {
  std::vector<std::string> names;
  for (const auto& each : rank(pod).feasible)
    names.push_back(each.node);
  return fmt::to_string(fmt::join(names, " "));
}

failure judge::failure_of(const model::pod_ptr& pod) const {
  const auto& profile = profiles_->all.front();
  return conclude_unschedulable(profile, prepare(profile, pod, table_), table_,
                                std::get<diagnosis>(rank(pod).outcome));
}

std::string judge::preemption(const model::pod_ptr& pod) const {
  const auto why = failure_of(pod);
  auto text = why.victims.empty() ? "none" : *why.nominated_node + ':';
  for (const auto& victim : why.victims)
    text += ' ' + victim->name;
  return text;
}

std::vector<model::amend_object> judge::holds_for(const model::pod_ptr& pod) const {
  const auto& profile = profiles_->all.front();
  const auto winner = std::get<candidate>(rank(pod).outcome);
  binding chosen{.attempt = std::make_shared<const attempt>(prepare(profile, pod, table_)),
                 .node = winner.node,
                 .choices = winner.choices,
                 .profile = {profiles_, &profile}};
  effects asked;
  reserve_and_permit(chosen, table_, asked, stopwatch::none());
  std::vector<model::amend_object> all;
  for (const auto& each : chosen.holds)
    all.insert(all.end(), each.amendments.begin(), each.amendments.end());
  return all;
}

std::string judge::objection(const model::pod_ptr& pod) const {
  const auto rejected = rank(pod).rejected;
  return rejected.empty() ? "fits" : rejected.front().verdict.message();
}

std::vector<points> judge::scores(const model::pod_ptr& pod, std::string_view plugin) const {
  const auto& profile = profiles_->all.front();
  const auto stages = prepare(profile, pod, table_).scores;
  std::vector<points> result;
  for (const auto& node : rank(pod).feasible)
    for (std::size_t index = 0; index < stages.size(); ++index)
      if (profile.name_of(profile.score[stages[index].position].id) == plugin)
        result.push_back(node.scores[index]);
  return result;
}

} // namespace usher::test
