#include "usher/actors/cluster/memory_cluster.hpp"

#include "usher/actors/cluster/memory_volumes.hpp"
#include "usher/model/base/overloaded.hpp"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace usher::actors {
namespace {

constexpr std::size_t max_batch = 1024;

using node_update = model::update<model::node>;
using pod_update = model::update<model::pod>;
using other_update = model::update<model::object>;

model::write_result already_assigned(const model::pod& pod) {
  return {409, fmt::format(R"(pod {} is already assigned to node "{}")", pod.name, pod.node_name)};
}

template <class Map>
std::optional<typename Map::mapped_type> take(Map& from, const std::string& name) {
  const auto found = from.find(name);
  if (found == from.end())
    return std::nullopt;
  auto value = std::move(found->second);
  from.erase(found);
  return value;
}

} // namespace

void memory_cluster::edit(const messages::edit_cluster& edits) {
  nodes_.reserve(nodes_.size() + edits.nodes.size());
  pods_.reserve(pods_.size() + edits.pods.size());
  for (const auto& node : edits.nodes)
    untaken_.emplace_back(node_update{std::exchange(nodes_[node->name], node), node});
  for (const auto& object : edits.objects)
    put(object);
  for (const auto& pod : edits.pods)
    put(pod->uid.empty() ? with_uid(*pod) : pod);
  for (const auto& name : edits.deleted_nodes)
    if (const auto gone = take(nodes_, name))
      untaken_.emplace_back(node_update{*gone, nullptr});
  for (const auto& name : edits.deleted_pods)
    if (const auto gone = take(pods_, name))
      untaken_.emplace_back(pod_update{gone->pod, nullptr});
  for (const auto& key : edits.deleted_objects)
    if (auto gone = objects_.put(key, nullptr))
      untaken_.emplace_back(other_update{std::move(gone), nullptr});
}

model::write_result memory_cluster::apply(const model::write& what) {
  return std::visit(
    model::overloaded{
      [&](const model::bind_pod& binding) { return bind(binding); },
      [&](const model::confirm_unbound& question) { return confirm(question); },
      [&](const model::mark_unscheduled& status) { return mark(status); },
      [&](const model::delete_preempted& deletion) { return evict(deletion); },
      [&](const model::amend_object& patch) { return amend(patch); },
      [&](const model::read_object& question) { return read(question.key); },
      [&](const model::delete_extended_claim& deletion) { return discard(deletion); },
      [](const model::evict_pod& /*eviction*/) {
        return model::write_result{405, "a cluster in memory has no controller to replace the pod"};
      },
      [](const auto& /*other*/) { return model::write_result{201}; }},
    what);
}

model::write_result memory_cluster::bind(const model::bind_pod& what) {
  auto* stored = look_up(*what.pod);
  if (stored == nullptr)
    return not_there(*what.pod);
  const auto& pod = *stored->pod;
  if (pod.terminating)
    return {409, fmt::format("pod {} is being deleted, cannot be assigned to a host", pod.name)};
  if (!pod.node_name.empty())
    return already_assigned(pod);
  if (!pod.spec.gates.empty())
    return {409, fmt::format("pod {} has non-empty .spec.schedulingGates", pod.name)};
  auto& bound = new_version_of(*stored);
  bound.node_name = what.node;
  bound.failure = {};
  bound_.push_back(stored->pod);
  return {201};
}

model::write_result memory_cluster::confirm(const model::confirm_unbound& what) {
  const auto* stored = look_up(*what.pod);
  if (stored == nullptr)
    return not_there(*what.pod);
  return stored->pod->node_name.empty() ? model::write_result{200} : already_assigned(*stored->pod);
}

model::write_result memory_cluster::mark(const model::mark_unscheduled& what) {
  auto* stored = look_up(*what.pod);
  if (stored == nullptr)
    return not_there(*what.pod);
  if (stored->pod->resource_version != what.pod->resource_version)
    return {409, "the object has been modified"};
  auto& marked = new_version_of(*stored);
  if (!what.failure.reason.empty())
    marked.failure = what.failure;
  marked.nominated_node = what.nominated_node;
  if (news_)
    news_->marked.insert(marked.full_name());
  return {200};
}

model::write_result memory_cluster::evict(const model::delete_preempted& what) {
  const auto* stored = look_up(*what.pod);
  if (stored == nullptr)
    return not_there(*what.pod);
  const model::delete_preempted deletion{stored->pod, what.by};
  const auto untold = preempted_.begin() + static_cast<std::ptrdiff_t>(news_ ? news_->preempted : 0);
  auto place = preempted_.end(); // One preemptor's deletions race each other.
  while (place != untold && place[-1].by->uid == what.by->uid &&
         place[-1].pod->full_name() > what.pod->full_name())
    --place;
  preempted_.insert(place, deletion);
  edit({.objects = budgets_without(*deletion.pod), .deleted_pods = {what.pod->full_name()}});
  return {200};
}

model::write_result memory_cluster::amend(const model::amend_object& what) {
  if (is_not_created(*what.base))
    return create(*what.base);
  const auto& key = what.base->key;
  auto before = read(key);
  if (!before.succeeded())
    return before;
  if (before.object->version != what.base->version)
    return {409, "the object has been modified"};
  const auto [result, refusal] = amended(before.object, what.change);
  if (!result)
    return {422, refusal};
  if (result != before.object)
    put(result);
  deallocations_ += std::holds_alternative<model::deallocate_devices>(what.change) ? 1 : 0;
  auto after = read(key);
  if (binds_claims)
    bind_claim(*after.object, what.change);
  return after;
}

model::write_result memory_cluster::create(const model::object& claim) {
  if (objects_[claim.key])
    return {409, claim.key.text() + " already exists"};
  auto made = std::make_shared<model::object>(claim);
  made->uid = claim.key.full_name();
  put(std::move(made));
  return read(claim.key);
}

model::write_result memory_cluster::discard(const model::delete_extended_claim& what) {
  const model::object_key key{model::resource::resource_claims, what.pod->namespace_name, what.claim};
  auto found = read(key);
  deallocations_ += found.succeeded() ? 1 : 0;
  edit({.deleted_objects = {key}});
  return found;
}

model::write_result memory_cluster::read(const model::object_key& key) const {
  const auto& found = objects_[key];
  return found ? model::write_result{.status = 200, .object = found}
               : model::write_result{404, key.text() + " not found"};
}

void memory_cluster::bind_claim(const model::object& amended, const model::amendment& change) {
  using model::resource;
  if (const auto* assigned = std::get_if<model::assign_volume>(&change)) {
    if (const auto& claim =
          objects_[{resource::volume_claims, assigned->claim.namespace_name, assigned->claim.name}])
      put(bound_to(*claim, amended.key.name));
  } else if (std::holds_alternative<model::reserve_devices>(change)) {
    if (auto ready = with_devices_prepared(amended))
      put(std::move(ready));
  } else if (const auto* selected = std::get_if<model::select_node>(&change)) {
    const auto& claim = amended.as<model::volume_claim>();
    const auto* maker =
      content_of<model::storage_class>(objects_[{resource::storage_classes, "", claim.type.storage_class}]);
    const auto node = nodes_.find(selected->node);
    if (maker == nullptr || node == nodes_.end() || claim.is_bound)
      return;
    const auto volume =
      provisioned_for(amended, maker->provisioner, *node->second,
                      content_of<model::csi_node>(objects_[{resource::csi_nodes, "", selected->node}]));
    put(volume);
    put(bound_to(amended, volume->key.name));
  }
}

std::vector<model::object_ptr> memory_cluster::budgets_without(const model::pod& victim) const {
  std::vector<model::object_ptr> changed;
  for (const auto& [key, object] : objects_.of(model::resource::disruption_budgets)) {
    const auto* budget = &object->as<model::disruption_budget>();
    if (budget->disruptions_allowed <= 0 || victim.terminating ||
        key.namespace_name != victim.namespace_name || !budget->selector.matches(victim.labels) ||
        std::ranges::binary_search(budget->disrupted_pods, victim.name))
      continue;
    auto charged = *budget;
    --charged.disruptions_allowed;
    changed.push_back(std::make_shared<const model::object>(model::object{key, std::move(charged)}));
  }
  return changed;
}

memory_cluster::stored_pod* memory_cluster::look_up(const model::pod& named) {
  const auto found = pods_.find(named.full_name());
  return found != pods_.end() && found->second.pod->uid == named.uid ? &found->second : nullptr;
}

model::write_result memory_cluster::not_there(const model::pod& named) const {
  if (pods_.contains(named.full_name()))
    return {409, "the pod of that name has another uid"};
  return {404, fmt::format(R"(pods "{}" not found)", named.name)};
}

void memory_cluster::put(model::object_ptr object) {
  if (is_amended(object->key.kind)) {
    auto stamped = std::make_shared<model::object>(*object);
    stamped->version = std::to_string(++version_);
    object = std::move(stamped);
  }
  if (news_)
    news_->amended.insert(object->key);
  auto before = objects_.put(object->key, object);
  untaken_.emplace_back(other_update{std::move(before), std::move(object)});
}

void memory_cluster::put(model::pod_ptr pod) {
  auto& stored = pods_[pod->full_name()];
  if (stored.pod && stored.pod->uid != pod->uid)
    untaken_.emplace_back(pod_update{std::exchange(stored.pod, nullptr), nullptr});
  if (!stored.pod)
    stored.created = ++version_;
  auto before = std::exchange(stored.pod, pod);
  untaken_.emplace_back(pod_update{std::move(before), std::move(pod)});
}

model::pod& memory_cluster::new_version_of(stored_pod& stored) {
  const auto next = std::make_shared<model::pod>(*stored.pod);
  next->resource_version.assign("memory-").append(fmt::format_int{++version_}.c_str());
  untaken_.emplace_back(pod_update{std::exchange(stored.pod, next), next});
  return *next;
}

std::optional<messages::cluster_changes> memory_cluster::take_changes() {
  if (listed_ && untaken_.empty())
    return std::nullopt;
  has_given_changes_ = true;
  messages::cluster_changes batch{.follows_catch_up = is_catching_up_};
  for (; !untaken_.empty() && batch.updates.size() < max_batch; untaken_.pop_front())
    batch.updates.push_back(std::move(untaken_.front()));
  if (untaken_.empty() && !std::exchange(listed_, true))
    batch.listed.set();
  return batch;
}

void memory_cluster::start_over() {
  if (!std::exchange(has_given_changes_, false))
    return;
  listed_ = is_catching_up_ = false;
  untaken_.clear();
  for (const auto& [name, node] : nodes_)
    untaken_.emplace_back(node_update{nullptr, node});
  objects_.for_each([&](const model::object_ptr& each) {
    untaken_.emplace_back(other_update{nullptr, each});
  });
  for (const auto* stored : pods_in_order(false))
    untaken_.emplace_back(pod_update{nullptr, stored->pod});
}

std::vector<const memory_cluster::stored_pod*> memory_cluster::pods_in_order(bool only_pending) const {
  std::vector<const stored_pod*> found;
  for (const auto& [name, stored] : pods_)
    if (!only_pending || stored.pod->awaits_node())
      found.push_back(&stored);
  std::ranges::sort(found, {}, &stored_pod::created);
  return found;
}

/// That of the pod which it replaces, if there is one.
model::pod_ptr memory_cluster::with_uid(model::pod pod) {
  const auto known = pods_.find(pod.full_name());
  pod.uid = known != pods_.end() ? known->second.pod->uid : fmt::format("memory-{}", ++version_);
  return std::make_shared<const model::pod>(std::move(pod));
}

void memory_cluster::catch_up() {
  listed_ = false;
  is_catching_up_ = true;
}

messages::cluster_contents memory_cluster::contents() const {
  messages::cluster_contents result{
    .bound = bound_, .preempted = preempted_, .deallocations = deallocations_};
  for (const auto* stored : pods_in_order(true))
    result.pending.push_back(stored->pod);
  return result;
}

messages::cluster_contents memory_cluster::take_news() {
  messages::cluster_contents result{.deallocations = deallocations_};
  if (!news_) {
    result = contents();
    objects_.for_each([&](const model::object_ptr& each) { result.amended.push_back(each); });
  } else {
    result.bound.assign(bound_.begin() + static_cast<std::ptrdiff_t>(news_->bound), bound_.end());
    result.preempted.assign(preempted_.begin() + static_cast<std::ptrdiff_t>(news_->preempted),
                            preempted_.end());
    for (const auto& name : news_->marked)
      if (const auto found = pods_.find(name); found != pods_.end() && found->second.pod->awaits_node())
        result.pending.push_back(found->second.pod);
    for (const auto& key : news_->amended)
      if (const auto& found = objects_[key])
        result.amended.push_back(found);
  }
  news_ = news{bound_.size(), preempted_.size()};
  return result;
}

} // namespace usher::actors
