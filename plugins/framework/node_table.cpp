#include "usher/plugins/framework/node_table.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

void charge(model::pod_usage& total, const model::pod_usage& part) {
  total.request += part.request;
  total.padded.cpu = model::saturating_add(total.padded.cpu, part.padded.cpu);
  total.padded.memory = model::saturating_add(total.padded.memory, part.padded.memory);
  total.ports.insert(total.ports.end(), part.ports.begin(), part.ports.end());
}

void end_nomination(node_info& row, const model::pod_uid& uid) {
  std::erase_if(row.nominees, [&](const auto& nominee) { return nominee->uid == uid; });
}

/// The latest is looked at first, as it is the likeliest to change.
std::vector<placed_pod>::iterator position_of(std::vector<placed_pod>& pods, const model::pod_uid& uid) {
  const auto found =
    std::find_if(pods.rbegin(), pods.rend(), [&](const auto& each) { return each.pod->uid == uid; });
  return found == pods.rend() ? pods.end() : std::prev(found.base());
}

} // namespace

void node_info::add(placed_pod placed) {
  charge(used, placed.pod->spec.uses);
  pods.push_back(std::move(placed));
}

placed_pod node_info::remove(const model::pod_uid& uid) {
  const auto found = position_of(pods, uid);
  if (found == pods.end())
    return {};
  auto removed = std::move(*found);
  pods.erase(found);
  // A sum that has saturated cannot be undone by subtraction.
  used = {.request = {}};
  for (const auto& each : pods)
    charge(used, each.pod->spec.uses);
  return removed;
}

void node_table::apply(const change& what) {
  if (const auto* node = std::get_if<node_change>(&what))
    update(*node);
  else if (const auto* placed = std::get_if<placement_change>(&what))
    placed->is_nomination ? update_nominee(*placed) : update(*placed);
  else if (const auto* object = std::get_if<object_change>(&what))
    update(*object);
  else if (const auto* fitted = std::get_if<local_objects_change>(&what))
    update(*fitted);
  else
    update(std::get<pending_change>(what));
}

const node_info* node_table::find(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() && rows_[found->second].node ? &rows_[found->second] : nullptr;
}

void node_table::renumber(std::span<const row_id> order) {
  auto old_rows = std::exchange(rows_, {});
  rows_.reserve(order.size());
  present_ = row_set{leaves_for(order.size())};
  std::vector<row_id> renumbered(old_rows.size());
  for (const auto old : order) {
    renumbered[old] = old_rows[old].row = static_cast<row_id>(rows_.size());
    if (const auto& row = rows_.emplace_back(std::move(old_rows[old])); row.node)
      present_.insert(row.row);
  }
  for (auto& [name, row] : by_name_)
    row = renumbered[row];
  for (auto& [id, rows] : reservations_)
    for (auto& [old, placeholder] : std::exchange(rows, {}))
      rows[renumbered[old]] = std::move(placeholder);
  free_rows_.clear();
  indexes_.clear();
}

void node_table::drop_configured_indexes() {
  std::erase_if(indexes_, [](const auto& each) { return each.second->is_configured(); });
  tells_of_all_pending_ = false;
}

template <class Hook>
void node_table::for_each_index(Hook hook) {
  for (auto each = indexes_.begin(); each != indexes_.end();) {
    try {
      hook(*each->second);
      ++each;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (...) { // If the cause lasts, it fails the attempt that asks for the index next.
      each = indexes_.erase(each);
    }
  }
}

template <class Hook>
void node_table::notify(const node_info& row, Hook hook) {
  for_each_index([&](table_index& index) {
    hook(index);
    index.row_changed(row);
  });
}

void node_table::update(const node_change& what) {
  const auto& name = what.name();
  auto& row = row_for(name);
  const auto before = std::exchange(row.node, what.after);
  row.node ? present_.insert(row.row) : present_.erase(row.row);
  if (!before)
    row.last_chosen = what.last_chosen;
  if (!row.node)
    row.local_objects = nullptr;
  notify(row, [&](table_index& index) { index.node_changed(row, before.get()); });
  release_if_unused(name, row);
}

void node_table::update(const placement_change& what) {
  auto& row = row_for(what.node);
  if (const auto same = what.is_cosmetic ? position_of(row.pods, what.before->uid) : row.pods.end();
      same != row.pods.end()) {
    same->pod = what.after;
    return;
  }
  row.last_chosen = what.chosen_before.value_or(row.last_chosen);
  placed_pod placed{.reservations = what.reservations};
  if (auto removed = what.before ? row.remove(what.before->uid) : placed_pod{}; removed.pod) {
    notify(row, [&](table_index& index) { index.pod_removed(row, removed); });
    placed = std::move(removed);
  }
  if (what.after) {
    end_nomination(row, what.after->uid);
    placed.pod = what.after;
    row.add(std::move(placed));
    row.last_chosen = std::max(row.last_chosen, what.chosen_at);
    notify(row, [&](table_index& index) { index.pod_added(row, row.pods.back()); });
  }
  release_if_unused(what.node, row);
}

void node_table::update_nominee(const placement_change& what) {
  auto& row = row_for(what.node);
  if (what.pod().reservation() != nullptr) {
    update_placeholder(row, what);
  } else {
    end_nomination(row, what.pod().uid);
    if (what.after)
      row.nominees.push_back(what.after);
  }
  notify(row, [](table_index&) {});
  release_if_unused(what.node, row);
}

void node_table::update_placeholder(node_info& row, const placement_change& what) {
  const auto& id = what.pod().uid;
  std::erase_if(row.placeholders, [&](const auto& each) { return each->uid == id; });
  auto& rows = reservations_[id];
  if (what.after)
    rows[row.row] = row.placeholders.emplace_back(what.after);
  else
    rows.erase(row.row);
  if (rows.empty())
    reservations_.erase(id);
}

void node_table::repeat_pending(const model::pod_ptr& pod) {
  tell_of_any_pending({nullptr, pod});
}

void node_table::tell_of_any_pending(const pending_change& what) {
  for_each_index([&](table_index& index) {
    if (index.follows_all_pending())
      index.pending_changed(what);
  });
}

void node_table::update(const pending_change& what) {
  const bool had_job = what.before && what.before->job() != nullptr;
  const bool has_job = what.after && what.after->job() != nullptr;
  if (tells_of_all_pending_)
    tell_of_any_pending(what);
  if (!had_job && !has_job)
    return;
  auto arrival = ++job_arrivals_;
  if (const auto known = pending_jobs_.find((has_job ? what.after : what.before)->uid);
      known != pending_jobs_.end()) {
    arrival = known->second.first;
    pending_jobs_.erase(known);
  }
  if (has_job)
    pending_jobs_.try_emplace(std::string_view{what.after->uid}, arrival, what.after);
  const pending_change own{had_job ? what.before : nullptr, has_job ? what.after : nullptr};
  for_each_index([&](table_index& index) {
    if (!tells_of_all_pending_ || !index.follows_all_pending())
      index.pending_changed(own);
  });
}

void node_table::update(const object_change& what) {
  // Indexes get the very object that they saw before, even if the change has crossed from another process.
  const object_change own{objects_.put(what.key(), what.after), what.after};
  if (is_pod_group(what.key().kind) && !what.key().name.empty())
    pod_group_count_ = pod_group_count_ + (own.after ? 1 : 0) - (own.before ? 1 : 0);
  if (own.before || own.after)
    for_each_index([&](table_index& index) { index.object_changed(own); });
}

void node_table::update(const local_objects_change& what) {
  auto& row = rows_[by_name_.at(what.node)];
  row.local_objects = what.after;
  notify(row, [](table_index&) {});
}

node_info& node_table::row_for(const std::string& name) {
  const auto [entry, is_new] = by_name_.try_emplace(name);
  if (is_new && free_rows_.empty()) {
    entry->second = static_cast<row_id>(rows_.size());
    rows_.push_back({.row = entry->second});
    present_.grow(leaves_for(rows_.size()));
  } else if (is_new) {
    entry->second = free_rows_.back();
    free_rows_.pop_back();
  }
  return rows_[entry->second];
}

void node_table::release_if_unused(const std::string& name, const node_info& row) {
  if (!row.is_in_use()) {
    free_rows_.push_back(row.row);
    by_name_.erase(name);
  }
}

table_index& node_table::adopt(const void* type, std::unique_ptr<table_index> index) const {
  for (const auto& row : rows_) {
    index->node_changed(row, nullptr);
    for (const auto& placed : row.pods)
      index->pod_added(row, placed);
    index->row_changed(row);
  }
  objects_.for_each([&](const model::object_ptr& object) { index->object_changed({nullptr, object}); });
  if (index->follows_pending_jobs()) {
    std::vector<std::pair<std::uint64_t, const model::pod_ptr*>> pending;
    pending.reserve(pending_jobs_.size());
    for (const auto& [uid, each] : pending_jobs_)
      pending.emplace_back(each.first, &each.second);
    std::ranges::sort(pending);
    for (const auto& [arrival, pod] : pending)
      index->pending_changed({nullptr, *pod});
  }
  tells_of_all_pending_ |= index->follows_all_pending();
  return *indexes_.emplace_back(type, std::move(index)).second;
}

} // namespace usher::plugins
