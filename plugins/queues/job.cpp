#include "usher/plugins/queues/job.hpp"

namespace usher::plugins {

namespace {

bool exceeds_a_capability(const amounts& request, const queue_account& leaf) {
  for (const auto* queue = &leaf; queue != nullptr; queue = queue->parent)
    for (const auto& [resource, limit] : queue->capability)
      if (request[resource] > limit)
        return true;
  return false;
}

} // namespace

model::object_key job::key_for(const model::pod& member) {
  const auto& name = member.job()->group;
  return name.empty() ? model::object_key{model::resource::pods, "", member.uid}
                      : model::object_key{model::resource::volcano_groups, member.namespace_name, name};
}

amounts job::need() const {
  if (is_lone_pod() || has_ended())
    return placed.sum;
  const auto wanted = minimum() - std::min(minimum(), succeeded);
  auto sum = placed.pods > wanted ? placed.sum.scaled(wanted, placed.pods) : placed.sum;
  if (const auto missing = wanted - std::min(wanted, placed.pods); missing > 0 && waiting.pods > 0)
    sum.add(waiting.pods <= missing ? waiting.sum.beyond(undecided)
                                    : least_member.value_or(amounts{}).scaled(missing));
  if (succeeded == 0 && !had_min_resources)
    sum.raise_to(min_resources);
  return sum;
}

amounts job::next_step(const amounts& request) const {
  auto step = need().beyond(placed.sum);
  step.raise_to(request);
  return step;
}

job_entry job::entry() const {
  job_entry own{priority, placed.sum, leaving.sum, nominated.sum, placed.sum};
  const bool needs_misfits =
    misfits.pods > 0 && placed.pods + succeeded + waiting.pods - misfits.pods < minimum();
  const bool is_idle = is_hopeless || needs_misfits ||
                       (is_lone_pod() && exceeds_a_capability(waiting.sum.beyond(undecided), *queue)) ||
                       (exceeds_cluster && state == admission::on_trial) ||
                       (state == admission::refused && !is_lone_pod()) || !queue->problem.empty();
  if (is_idle) {
    own.charged = placed.sum;
    return own;
  }
  auto least = need();
  own.demand.add(waiting.sum.beyond(misfits.sum));
  own.demand.raise_to(least);
  if (state == admission::on_trial && placed.pods == 0)
    return own;
  own.promised = least.beyond(placed.sum).beyond(nominated.sum);
  own.charged = std::move(least);
  return own;
}

} // namespace usher::plugins
