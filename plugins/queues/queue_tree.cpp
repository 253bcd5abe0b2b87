#include "usher/plugins/queues/queue_tree.hpp"

#include "usher/model/formats/field.hpp"

#include <fmt/core.h>

namespace usher::plugins {
namespace {

std::string problem_of(const model::queue_terms& terms) {
  return !terms.unreadable.empty()    ? "cannot be read: " + terms.unreadable
         : !terms.unsupported.empty() ? fmt::format("has {}, which usher does not support", terms.unsupported)
         : !terms.is_open             ? "is not open"
                                      : "";
}

} // namespace

bool queue_account::is_under(const queue_account& other) const {
  const auto* each = this;
  while (each != nullptr && each != &other)
    each = each->parent;
  return each != nullptr;
}

amounts queue_account::sum_from(std::int32_t priority, amounts by_priority::*part) const {
  amounts sum;
  for (auto each = priorities.lower_bound(priority); each != priorities.end(); ++each)
    sum.add(each->second.*part);
  return sum;
}

void queue_account::book(const job_entry& entry, int sign) {
  for (auto* each = this; each != nullptr; each = each->parent) {
    each->turn.reset();
    each->allocated.add(entry.allocated, sign);
    each->leaving.add(entry.leaving, sign);
    each->nominated.add(entry.nominated, sign);
    each->demand.add(entry.demand, sign);
    auto& own = each->priorities[entry.priority];
    own.charged.add(entry.charged, sign);
    own.promised.add(entry.promised, sign);
    own.jobs += sign;
    if (own.jobs == 0)
      each->priorities.erase(entry.priority);
  }
}

queue_tree::queue_tree(const object_table& objects, resource_numbers& numbers) {
  accounts_[std::string{model::root_queue}].terms.parent.clear();
  accounts_[std::string{model::default_queue}];
  for (const auto& [key, object] : objects.of(model::resource::queues))
    if (const auto& terms = object->as<model::queue>().terms; !key.name.empty())
      accounts_[key.name].terms = terms;
    else // The marker says whether the Queues may be read at all.
      why_unknown_ = terms.unreadable;

  for (auto& [name, queue] : accounts_) {
    queue.name = name;
    queue.problem = problem_of(queue.terms);
    std::map<std::size_t, amounts::value> lowest; // A class of devices may be named twice.
    for (const auto& [resource, amount] : queue.terms.capability) {
      auto& own = lowest.try_emplace(numbers.number_of(resource), amount).first->second;
      own = std::min<amounts::value>(own, amount);
    }
    queue.capability.assign(lowest.begin(), lowest.end());
    queue.guarantee = numbers.of(queue.terms.guarantee);
    queue.deserved = numbers.of(queue.terms.deserved);
    if (name != model::root_queue) // Volcano fills the root's in with the whole cluster.
      for (const auto& each : queue.terms.deserved)
        deserved_names_.at(numbers.number_of(each.name)) = 1;
  }
  for (auto& [name, queue] : accounts_)
    if (name != model::root_queue)
      link(queue);
  sum_up(root(), "");
}

queue_account* queue_tree::find(std::string_view name) {
  const auto found = accounts_.find(name);
  return found == accounts_.end() ? nullptr : &found->second;
}

void queue_tree::link(queue_account& queue) {
  const auto* ancestor = &queue;
  for (std::size_t level = 0; ancestor != nullptr && ancestor != &root() && level < most_levels; ++level)
    ancestor = find(ancestor->terms.parent);
  if (ancestor == nullptr)
    queue.problem =
      find(queue.terms.parent) == nullptr
        ? fmt::format("has the parent {}, which does not exist", model::quoted(queue.terms.parent))
        : "is below a queue whose parent does not exist";
  else if (ancestor != &root())
    queue.problem = fmt::format("has parents that form a circle, or more than {} above it", most_levels);
  queue.parent = ancestor == &root() ? find(queue.terms.parent) : &root();
  queue.parent->children.push_back(&queue);
}

void queue_tree::sum_up(queue_account& queue, const std::string& inherited_problem) {
  const auto passed_on = queue.problem.empty() ? inherited_problem
                                               : fmt::format("is below the queue {}, which {}",
                                                             model::quoted(queue.name), queue.problem);
  if (queue.problem.empty())
    queue.problem = inherited_problem;
  amounts guarantees;
  amounts deserved;
  for (auto* child : queue.children) {
    sum_up(*child, passed_on);
    guarantees.add(child->guarantee);
    deserved.add(child->deserved);
  }
  queue.guarantee.raise_to(guarantees);
  queue.deserved.raise_to(deserved);
  for (const auto& [resource, amount] : queue.capability) // It could never use more.
    queue.guarantee.at(resource) = std::min(queue.guarantee[resource], amount);
  queue.has_guarantee = !queue.guarantee.is_within({});
}

} // namespace usher::plugins
