#include "usher/scheduling/cycle/cache.hpp"

#include "usher/plugins/indexes/load/node_loads.hpp"
#include "usher/plugins/indexes/node_local/update_local_objects.hpp"

#include <algorithm>

namespace usher::scheduling {

using plugins::placement_change;

cache::cache(plugins::profiles_ptr profiles) : profiles_(std::move(profiles)) {
  profiles_->prepare_table(nodes_);
}

void cache::apply(const model::update<model::node>& update) {
  if (update.before && update.after && update.before->whole != update.after->whole) {
    auto rest = *update.after;
    rest.whole = update.before->whole;
    if (rest == *update.before) { // Mostly a heartbeat, which is to wake no pod.
      newer_nodes_[rest.name] = update.after;
      return;
    }
  }
  if (!newer_nodes_.empty())
    newer_nodes_.erase(update.latest().name);
  emit(plugins::node_change{update.before, update.after});
}

model::node_ptr cache::newest_node(const std::string& name) const {
  const auto newer = newer_nodes_.find(name);
  return newer != newer_nodes_.end() ? newer->second : nodes_.find(name)->node;
}

void cache::apply(const model::update<model::object>& update) {
  const auto& key = update.latest().key;
  show(key, assumed_objects_.observe(key, update.after));
  for (const auto& gone : assumed_objects_.pass_over(update.latest()))
    show(gone, nullptr);
}

bool cache::apply(const model::update<model::pod>& update, bool status_lags) {
  const auto& latest = update.latest();
  const auto slot = pods_.try_emplace(latest.uid).first;
  const record before = std::exchange(slot->second, {});
  record& after = slot->second;
  const bool awaits_node = update.after && latest.awaits_node();
  if (update.after && !latest.node_name.empty() && !latest.finished)
    after = {update.after};
  else if (awaits_node && (profiles_->of(latest) != nullptr || !before.assumed_on.empty()))
    after = {update.after, before.assumed_on, before.nominated_to};
  if (awaits_node && !after.pod)
    foreign_[latest.uid] = update.after;
  else if (!foreign_.empty())
    foreign_.erase(latest.uid);

  const auto& from = before.charged_to();
  const auto& to = after.charged_to();
  if (!from.empty())
    emit(placement_change{.node = from,
                          .before = before.pod,
                          .after = to == from ? after.pod : nullptr,
                          .is_cosmetic = to == from && model::look_alike(*before.pod, *after.pod)});
  const bool is_new_on_node = !to.empty() && to != from;
  if (is_new_on_node)
    emit(placement_change{to, nullptr, after.pod});
  if (const auto& node = before.nominated_to;
      !node.empty() && node != to &&
      (!after.is_pending() || model::differ_for_plugins(*before.pod, *after.pod)))
    emit_nomination(node, before.pod, after.is_pending() ? after.pod : nullptr);
  if (before.is_pending() || after.is_pending())
    emit(plugins::pending_change{before.is_pending() ? before.pod : nullptr,
                                 after.is_pending() ? after.pod : nullptr});
  pending_count_ = pending_count_ + (after.is_pending() ? 1 : 0) - (before.is_pending() ? 1 : 0);
  if (!after.pod)
    pods_.erase(slot);
  else if (after.is_pending() && !status_lags && after.nominated_to != latest.nominated_node)
    nominate(latest.uid, latest.nominated_node);
  return is_new_on_node;
}

std::vector<model::pod_ptr> cache::adopt(plugins::profiles_ptr profiles) {
  profiles_ = std::move(profiles);
  profiles_->prepare_table(nodes_);
  std::vector<model::pod_ptr> moved;
  for (const auto& [uid, each] : pods_) {
    if (!each.is_pending())
      continue;
    nodes_.repeat_pending(each.pod);
    if (profiles_->of(*each.pod) == nullptr)
      moved.push_back(each.pod);
  }
  for (const auto& [uid, pod] : foreign_)
    if (profiles_->of(*pod) != nullptr)
      moved.push_back(pod);
  std::ranges::sort(moved, {}, [](const auto& pod) { return std::tie(pod->namespace_name, pod->name); });
  return moved;
}

void cache::nominate(const model::pod_uid& uid, const std::string& node) {
  const auto found = pods_.find(uid);
  if (found == pods_.end())
    return;
  auto& [pod, assumed_on, nominated_to] = found->second;
  if (!found->second.is_pending() || !assumed_on.empty() || nominated_to == node)
    return;
  if (const auto before = std::exchange(nominated_to, node); !before.empty())
    emit_nomination(before, pod, nullptr);
  if (!node.empty())
    emit_nomination(node, nullptr, pod);
}

void cache::reserve(const std::string& id, std::map<std::string, model::pod_ptr> placeholders) {
  auto old = reservations_.extract(id);
  auto before = old ? std::move(old.mapped()) : decltype(placeholders){};
  for (auto& [node, placeholder] : placeholders) {
    const auto earlier = before.extract(node);
    if (earlier && *earlier.mapped() == *placeholder)
      placeholder = earlier.mapped();
    else
      emit_nomination(node, earlier ? earlier.mapped() : nullptr, placeholder);
  }
  for (const auto& [node, placeholder] : before)
    emit_nomination(node, placeholder, nullptr);
  if (!placeholders.empty())
    reservations_[id] = std::move(placeholders);
}

void cache::assume(const model::pod_uid& uid, const std::string& node,
                   std::vector<plugins::reservation> reservations) {
  auto& held = pods_.at(uid);
  if (!held.nominated_to.empty() && held.nominated_to != node)
    nominate(uid, "");
  held = {held.pod, node};
  emit(placement_change{node, nullptr, held.pod, last_change_ + 1, std::move(reservations)});
}

std::vector<numbered_change> cache::commit(transaction& placed) {
  std::vector<std::pair<record*, const placement_change*>> all;
  all.reserve(placed.mark());
  for (const auto& each : placed.undo_.all()) {
    const auto* undoing = std::get_if<placement_change>(&each);
    const auto held =
      undoing != nullptr && undoing->chosen_before ? pods_.find(undoing->before->uid) : pods_.end();
    if (held == pods_.end() || held->second.pod != undoing->before || !held->second.nominated_to.empty() ||
        !changes_.empty())
      return {};
    all.emplace_back(&held->second, undoing);
  }
  last_change_ = std::max(last_change_, placed.last_change_); // No node has been chosen later than that.
  std::vector<numbered_change> done;
  done.reserve(all.size());
  for (const auto& [held, undoing] : all) {
    held->assumed_on = undoing->node;
    ++last_change_;
    done.push_back({last_change_, placement_change{undoing->node, nullptr, held->pod, last_change_,
                                                   undoing->reservations}});
  }
  placed.undo_ = {};
  return done;
}

void cache::forget(const model::pod_uid& uid) {
  if (const auto found = pods_.find(uid); found != pods_.end() && !found->second.assumed_on.empty())
    emit(placement_change{std::exchange(found->second.assumed_on, {}), found->second.pod, nullptr});
}

void cache::assume_objects(const model::pod_uid& uid, std::span<const model::amend_object> amendments) {
  for (const auto& each : amendments)
    show(each.base->key, assumed_objects_.assume(uid, each).object);
}

void cache::confirm_object(const model::pod_uid& uid, const model::object_key& key,
                           const std::string& version) {
  if (auto view = assumed_objects_.confirm(uid, key, version))
    show(key, std::move(view->object));
}

void cache::forget_objects(const model::pod_uid& uid) {
  for (auto& [key, object] : assumed_objects_.forget(uid))
    show(key, std::move(object));
}

std::vector<numbered_change> cache::take_changes() {
  for (auto& each : update_local_objects(nodes_))
    changes_.push_back({++last_change_, std::move(each)});
  auto taken = std::exchange(changes_, {});
  changes_.reserve(std::min<std::size_t>(taken.size(), 64)); // The next will be about as many.
  return taken;
}

model::pod_ptr cache::pending(const model::pod_uid& uid) const {
  const auto found = pods_.find(uid);
  return found != pods_.end() && found->second.is_pending() ? found->second.pod : nullptr;
}

model::pod_ptr cache::any_pending() const {
  if (pending_count_ == 0)
    return nullptr;
  model::pod_ptr found;
  for (const auto& [uid, each] : pods_) {
    if (!each.is_pending())
      continue;
    found = each.pod;
    if (found->spec.gates.empty() && found->spec.resource_claims.empty())
      break;
  }
  return found;
}

model::pod_ptr cache::to_decide(const model::pod_uid& uid) const {
  const auto found = pods_.find(uid);
  if (found == pods_.end() || !found->second.is_pending())
    return nullptr;
  const auto& [pod, assumed_on, nominated_to] = found->second;
  if (pod->nominated_node == nominated_to)
    return pod;
  auto changed = std::make_shared<model::pod>(*pod);
  changed->nominated_node = nominated_to;
  return changed;
}

std::string cache::nomination_of(const model::pod_uid& uid) const {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? "" : found->second.nominated_to;
}

std::string cache::node_of(const model::pod_uid& uid) const {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? "" : found->second.charged_to();
}

model::pod_ptr cache::find(const model::pod_uid& uid) const {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? nullptr : found->second.pod;
}

std::pair<std::size_t, std::size_t> cache::count_pods() const {
  std::pair<std::size_t, std::size_t> counts;
  for (const auto& [uid, each] : pods_) {
    counts.first += each.is_pending() ? 0 : 1;
    counts.second += each.assumed_on.empty() ? 0 : 1;
  }
  return counts;
}

std::vector<model::pod_ptr> cache::all_pods() const {
  std::vector<model::pod_ptr> all;
  all.reserve(pods_.size() + foreign_.size());
  for (const auto& [uid, each] : pods_)
    all.push_back(each.pod);
  for (const auto& [uid, pod] : foreign_)
    all.push_back(pod);
  return all;
}

cache_snapshot cache::snapshot(bool with_cluster) const {
  cache_snapshot result{profiles_};
  if (!with_cluster)
    return result;
  result.nodes.reserve(nodes_.rows().size());
  nodes_.for_each_named([&](const std::string& name, const plugins::node_info& row) {
    result.nodes.push_back(
      {name, row.node, row.last_chosen, row.pods, row.nominees, plugins::measured_load_of(row)});
    std::ranges::copy(row.placeholders, std::back_inserter(result.nodes.back().nominees));
  });
  nodes_.objects().for_each([&](const model::object_ptr& object) { result.objects.push_back(object); });
  for (const auto& [uid, each] : pods_)
    if (each.is_pending() && each.assumed_on.empty())
      result.pending.push_back(each.pod);
  for (const auto& [uid, pod] : foreign_)
    result.pending.push_back(pod);
  return result;
}

void cache::show(const model::object_key& key, model::object_ptr object) {
  if (auto before = nodes_.objects()[key]; before != object && !(before && object && *before == *object))
    emit(plugins::object_change{std::move(before), std::move(object)});
}

void cache::emit_nomination(const std::string& node, model::pod_ptr before, model::pod_ptr after) {
  emit(placement_change{
    .node = node, .before = std::move(before), .after = std::move(after), .is_nomination = true});
}

void cache::emit(plugins::change what) {
  nodes_.apply(what);
  changes_.push_back({++last_change_, std::move(what)});
}

} // namespace usher::scheduling
