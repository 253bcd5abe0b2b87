#include "usher/scheduling/cycle/assumed_objects.hpp"

namespace usher::scheduling {

model::object_ptr assumed_objects::observe(const model::object_key& key, model::object_ptr watched) {
  const auto entry = objects_.empty() ? objects_.end() : objects_.find(key);
  if (entry == objects_.end())
    return watched;
  const bool is_first_sight = unseen_.erase(key) > 0;
  if (!watched || (!is_first_sight && watched->uid != entry->second.watched->uid))
    entry->second.holds.clear();
  entry->second.watched = std::move(watched);
  return refresh(entry);
}

std::vector<model::object_key> assumed_objects::pass_over(const model::object& watched) {
  std::vector<model::object_key> gone;
  for (const auto& key : unseen_)
    if (const auto& written_in = objects_.at(key).holds.front().written_in;
        key.kind == watched.key.kind && written_in && model::is_older(*written_in, watched.version))
      gone.push_back(key);
  for (const auto& key : gone) {
    objects_.erase(key);
    unseen_.erase(key);
  }
  return gone;
}

assumed_objects::view assumed_objects::assume(const model::pod_uid& pod, const model::amend_object& what) {
  const auto entry = objects_.try_emplace(what.base->key, held_object{what.base}).first;
  entry->second.holds.push_back({pod, what.change});
  by_pod_[pod].push_back(what.base->key);
  if (is_not_created(*entry->second.watched))
    unseen_.insert(what.base->key);
  return {what.base->key, refresh(entry)};
}

std::optional<assumed_objects::view> assumed_objects::confirm(const model::pod_uid& pod,
                                                              const model::object_key& key,
                                                              const std::string& version) {
  const auto entry = objects_.find(key);
  if (entry == objects_.end())
    return std::nullopt;
  for (auto& each : entry->second.holds)
    if (each.pod == pod && !each.written_in)
      each.written_in = version;
  return view{key, refresh(entry)};
}

std::vector<assumed_objects::view> assumed_objects::forget(const model::pod_uid& pod) {
  std::vector<view> views;
  const auto keys = by_pod_.empty() ? decltype(by_pod_)::node_type{} : by_pod_.extract(pod);
  if (!keys)
    return views;
  const auto is_unwritten = [&](const pending_amendment& each) {
    return each.pod == pod && !each.written_in;
  };
  for (const auto& key : keys.mapped())
    if (const auto entry = objects_.find(key);
        entry != objects_.end() && std::erase_if(entry->second.holds, is_unwritten) > 0)
      views.push_back({key, refresh(entry)});
  return views;
}

model::object_ptr assumed_objects::refresh(object_map::iterator entry) {
  auto watched = entry->second.watched;
  auto& holds = entry->second.holds;
  std::erase_if(holds, [&](const pending_amendment& each) {
    return each.written_in && !model::is_older(watched->version, *each.written_in);
  });
  auto expected = watched;
  for (const auto& each : holds)
    if (auto next = amended(expected, each.change).result)
      expected = std::move(next);
  if (holds.empty()) {
    const bool has_never_been = unseen_.erase(entry->first) > 0;
    objects_.erase(entry);
    if (has_never_been)
      return nullptr;
  }
  if (expected == watched)
    return watched;
  auto marked = std::make_shared<model::object>(*expected);
  marked->unheld = std::move(watched);
  return marked;
}

} // namespace usher::scheduling
