#include "usher/plugins/indexes/load/node_loads.hpp"

#include "usher/model/base/metrics.hpp"

namespace usher::plugins {
namespace {

/// Expiring looks at every sample, so time passes for it in so many steps of the longest age.
constexpr std::int64_t steps_of_age = 16;

std::int64_t step_for(std::int64_t max_age) {
  return std::max<std::int64_t>(max_age / steps_of_age, 1);
}

const usage_sample* sample_in(const model::object_ptr& object) {
  if (const auto* node = content_of<node_metrics>(object))
    return &node->sample;
  const auto* pod = content_of<pod_metrics>(object);
  return pod != nullptr ? &pod->sample : nullptr;
}

} // namespace

std::string_view load_limit::reached_by(cpu_and_memory load, const model::node& node) const {
  const auto reaches = [](std::int64_t used, std::int32_t percent, std::int64_t allocatable) {
    return percent > 0 && model::int128{used} * 100 >= model::int128{allocatable} * percent;
  };
  return reaches(load.cpu, cpu, node.allocatable.cpu)            ? "cpu"
         : reaches(load.memory, memory, node.allocatable.memory) ? "memory"
                                                                 : "";
}

void node_loads::configure(std::chrono::seconds max_age, load_limit limit, bool is_recorded) {
  max_age_ = std::min(max_age_, max_age.count());
  is_recorded_ = is_recorded;
  if (!limit.empty())
    limits_.push_back(limit);
}

std::int64_t node_loads::seconds_now(const node_table& cluster) const {
  return is_recorded_ ? newest_ : std::chrono::system_clock::to_time_t(cluster.time());
}

std::int64_t node_loads::time_of_arrival(const node_table& cluster) const {
  return is_recorded_ ? load_account::never : seconds_now(cluster);
}

std::int64_t node_loads::cutoff_at(std::int64_t now) const {
  const auto step = is_recorded_ ? 1 : step_for(max_age_);
  return (now - max_age_) / step * step;
}

std::optional<model::timestamp> node_loads::next_expiry() const {
  if (is_recorded_ || oldest_fresh_ == INT64_MAX)
    return std::nullopt;
  const auto step = step_for(max_age_);
  return std::chrono::system_clock::from_time_t((oldest_fresh_ / step + 1) * step + max_age_);
}

// -- Notes -------------------------------------------------------------------------------------------------

node_loads::row_record& node_loads::record_of(row_id row) {
  if (row >= rows_.size())
    rows_.resize(row + 1);
  return rows_[row];
}

void node_loads::mark_stale(row_id row) {
  if (!std::exchange(record_of(row).is_stale, true))
    stale_rows_.push_back(row);
}

void node_loads::note_estimates(row_id row) {
  if (!std::exchange(rows_[row].is_listed, true))
    estimating_rows_.push_back(row);
}

void node_loads::node_changed(const node_info& row, const model::node* /*before*/) {
  mark_stale(row.row);
}

void node_loads::pod_added(const node_info& row, const placed_pod& placed) {
  const auto key = key_of_pod(placed.pod->namespace_name, placed.pod->name);
  auto& own = record_of(row.row);
  have_estimates_changed_ |= estimates_.add_pod(key, *placed.pod, own.account.add(key, placed));
  if (const auto* reserved = reserved_load::of(placed);
      reserved != nullptr && placed.pod->node_name.empty()) {
    own.load += reserved->use;
    note_estimates(row.row);
  } else {
    mark_stale(row.row);
  }
}

void node_loads::pod_removed(const node_info& row, const placed_pod& placed) {
  const auto key = key_of_pod(placed.pod->namespace_name, placed.pod->name);
  rows_[row.row].account.remove(key, *placed.pod);
  estimates_.remove_pod(key);
  mark_stale(row.row);
}

void node_loads::object_changed(const object_change& what) {
  if (sample_in(what.after ? what.after : what.before) != nullptr)
    new_samples_.push_back(what);
}

// -- The work ----------------------------------------------------------------------------------------------

void node_loads::take_samples(const node_table& cluster) {
  for (const auto& each : new_samples_)
    if (each.after)
      newest_ = std::max(newest_, sample_in(each.after)->time);
  now_ = seconds_now(cluster);
  for (const auto& each : std::exchange(new_samples_, {})) {
    std::optional<usage_sample> sample;
    if (each.after) {
      sample = *sample_in(each.after);
      sample->time = std::min(sample->time, now_); // Its node's clock may be fast.
      if (sample->time >= cutoff_)
        oldest_fresh_ = std::min(oldest_fresh_, sample->time);
    }
    const auto& key = each.key();
    if (key.kind == model::kind_of<pod_metrics>()) {
      estimates_.set_sample(key_of_pod(key.namespace_name, key.name),
                            sample && sample->time >= cutoff_ ? sample : std::nullopt);
      have_estimates_changed_ = true;
      continue;
    }
    if (sample)
      node_samples_[key.name] = *sample;
    else
      node_samples_.erase(key.name);
    if (const auto* node = cluster.find(key.name))
      mark_stale(node->row);
  }
}

void node_loads::expire_samples(const node_table& cluster) {
  const auto earlier = std::exchange(cutoff_, cutoff_at(now_));
  if (oldest_fresh_ >= cutoff_)
    return;
  oldest_fresh_ = estimates_.expire(cutoff_);
  have_estimates_changed_ = true;
  for (const auto& [name, sample] : node_samples_) {
    if (sample.time >= cutoff_)
      oldest_fresh_ = std::min(oldest_fresh_, sample.time);
    else if (const auto* node = sample.time >= earlier ? cluster.find(name) : nullptr)
      mark_stale(node->row);
  }
}

const usage_sample* node_loads::fresh_sample_of(const std::string& node) const {
  const auto found = node_samples_.find(node);
  return found != node_samples_.end() && found->second.time >= cutoff_ ? &found->second : nullptr;
}

void node_loads::count_measured(const node_table& cluster) {
  const bool had_any = measured_rows_ > 0;
  for (const auto row : stale_rows_) {
    const auto& node = cluster.rows()[row].node;
    const bool is_measured = node && fresh_sample_of(node->name) != nullptr;
    measured_rows_ += is_measured ? 1 : 0;
    measured_rows_ -= std::exchange(rows_[row].is_measured, is_measured) ? 1 : 0;
  }
  if (had_any != (measured_rows_ > 0))
    cluster.present().for_each([&](row_id row) { mark_stale(row); });
}

void node_loads::work_out(const node_table& cluster, const node_info& node, std::vector<row_load>& changes) {
  auto& own = rows_[node.row];
  const auto* sample = node.node ? fresh_sample_of(node.node->name) : nullptr;
  own.account.advance(time_of_arrival(cluster), sample, estimates_);
  if (!node.node)
    return;
  const auto parts = own.account.sum_up(sample, estimates_);
  if (parts.estimated_pods > 0)
    note_estimates(node.row);
  const auto told = node.local_objects ? node.local_objects->load : node_local_objects::load_base{};
  const auto before = std::exchange(own.load, parts.load);
  const bool fell = told.is_limited && std::ranges::any_of(limits_, [&](const load_limit& limit) {
                      return !limit.reached_by(before, *node.node).empty() &&
                             (measured_rows_ == 0 || limit.reached_by(parts.load, *node.node).empty());
                    });
  node_local_objects::load_base load{parts.load, sample != nullptr, measured_rows_ > 0};
  load.offset -= own.account.reserved();
  if (fell || load != told)
    changes.push_back({node.row, load, fell});
}

std::vector<node_loads::row_load> node_loads::take_changes(const node_table& cluster) {
  take_samples(cluster);
  expire_samples(cluster);
  if (std::exchange(have_estimates_changed_, false)) {
    for (const auto row : std::exchange(estimating_rows_, {})) {
      rows_[row].is_listed = false;
      mark_stale(row);
    }
  }
  count_measured(cluster);
  std::vector<row_load> changes;
  for (const auto row : stale_rows_) {
    rows_[row].is_stale = false;
    work_out(cluster, cluster.rows()[row], changes);
  }
  stale_rows_.clear();
  return changes;
}

// -- Reports -----------------------------------------------------------------------------------------------

load_report node_loads::report_on(const node_info& node) const {
  const auto* fresh = fresh_sample_of(node.node->name);
  load_report report{.parts = rows_[node.row].account.sum_up(fresh, estimates_)};
  if (const auto found = node_samples_.find(node.node->name); found != node_samples_.end()) {
    report.sample = found->second;
    report.age = now_ - found->second.time;
    report.is_expired = fresh == nullptr;
  }
  return report;
}

void node_loads::add_to(model::readings& result, const node_table& cluster) const {
  const auto now = seconds_now(cluster);
  std::size_t fresh = 0, expired = 0;
  std::optional<std::int64_t> newest;
  for (const auto& [name, sample] : node_samples_) {
    if (cluster.find(name) == nullptr)
      continue;
    ++(sample.time >= cutoff_at(now) ? fresh : expired);
    newest = std::max(sample.time, newest.value_or(sample.time));
  }
  result.add(model::metrics::load_samples, {"fresh"}, fresh);
  result.add(model::metrics::load_samples, {"expired"}, expired);
  result.add(model::metrics::load_samples, {"missing"}, cluster.node_count() - fresh - expired);
  if (newest)
    result.add(model::metrics::load_sample_age, {}, now - *newest);
}

} // namespace usher::plugins
