#include "usher/plugins/indexes/load/load_account.hpp"

namespace usher::plugins {
namespace {

/// A pod may pull its images for long, and uses nothing meanwhile. One that has no sample after this may be
/// failing instead.
constexpr std::int64_t longest_wait_for_a_sample = 600;

cpu_and_memory excess_of(cpu_and_memory a, cpu_and_memory b) {
  return {std::max<std::int64_t>(a.cpu - b.cpu, 0), std::max<std::int64_t>(a.memory - b.memory, 0)};
}

} // namespace

const reserved_load* reserved_load::of(const placed_pod& placed) {
  for (const auto& [plugin, value] : placed.reservations)
    if (plugin == measured_load_name)
      return &value.as<reserved_load>();
  return nullptr;
}

cpu_and_memory load_of(const node_info& node, std::string_view left_out) {
  auto sum = node.local_objects ? node.local_objects->load.offset : cpu_and_memory{};
  for (const auto& each : node.pods)
    if (const auto* reserved = reserved_load::of(each); reserved != nullptr && each.pod->uid != left_out)
      sum += reserved->use;
  return sum;
}

std::optional<cpu_and_memory> measured_load_of(const node_info& node) {
  return node.local_objects && node.local_objects->load.is_measured ? std::optional{load_of(node)}
                                                                    : std::nullopt;
}

std::int64_t load_account::entry::sampled_from() const {
  return came == arrival::unstarted && pod->started_at == INT64_MAX ? 0 : since == just_now ? never : since;
}

const usage_sample* load_account::entry::own_sample(const pod_estimates& estimates) const {
  const auto* found = estimates.sample_of(key);
  return found != nullptr && found->time > sampled_from() ? found : nullptr;
}

bool load_account::entry::is_covered_by(const usage_sample& of_node, const pod_estimates& estimates) const {
  if (came == arrival::started || of_node.covers(since + longest_wait_for_a_sample))
    return of_node.covers(since);
  if (own_sample(estimates) != nullptr)
    return of_node.covers(sampled_from());
  return of_node.covers(since) && !estimates.has_samples();
}

std::int64_t load_account::add(pod_key key, const placed_pod& placed) {
  const auto& pod = *placed.pod;
  const auto* reserved = reserved_load::of(placed);
  entry own{key, placed.pod};
  const auto is_it = [&](const departure& each) {
    return each.left.key == key && each.left.pod->uid == pod.uid;
  };
  if (const auto earlier = std::ranges::find_if(departed_, is_it);
      earlier != departed_.end() && reserved == nullptr) {
    own.since = earlier->left.since;
    own.came = earlier->left.came;
    departed_.erase(earlier);
  } else if (reserved != nullptr) {
    own = {key, placed.pod, reserved->time, arrival::placed, reserved->use};
    // Otherwise it has run here before, and has been given the node anew.
    std::erase_if(departed_,
                  [&](const departure& each) { return is_it(each) && each.left.came == arrival::placed; });
  } else if (pod.was_bound || pod.node_name.empty()) {
    own = {key, placed.pod, just_now, arrival::placed};
  } else if (pod.started_at == INT64_MAX && !pod.details->started_at_unknown_time) {
    own = {key, placed.pod, just_now, arrival::unstarted};
  }
  if (pod.started_at != INT64_MAX)
    own.since = std::max(own.since, pod.started_at);
  reserved_ += own.reserved;
  return pods_.emplace_back(std::move(own)).sampled_from();
}

void load_account::remove(pod_key key, const model::pod& pod) {
  const auto found = std::ranges::find_if(
    pods_, [&](const entry& each) { return each.key == key && each.pod->uid == pod.uid; });
  reserved_ -= found->reserved;
  departed_.push_back({std::move(*found)});
  pods_.erase(found);
}

void load_account::advance(std::int64_t now, const usage_sample* sample, const pod_estimates& estimates) {
  for (auto& each : pods_)
    each.since = each.since == just_now ? now : each.since;
  for (auto& each : departed_) {
    if (each.time != just_now)
      continue;
    each.time = now;
    if (const auto* own = each.left.own_sample(estimates))
      each.use = own->use;
  }
  std::erase_if(departed_, [&](const departure& each) {
    return sample == nullptr || !each.use || each.time < sample->time;
  });
}

load_parts load_account::sum_up(const usage_sample* sample, const pod_estimates& estimates) const {
  load_parts parts;
  for (const auto& each : pods_) {
    if (sample != nullptr && each.is_covered_by(*sample, estimates))
      continue;
    ++parts.estimated_pods;
    const auto* own = each.own_sample(estimates);
    if (sample == nullptr) {
      parts.estimated += greater_of(each.came == arrival::started ? requested_by(*each.pod)
                                                                  : estimates.estimate(*each.pod).use,
                                    own != nullptr ? own->use : cpu_and_memory{});
      continue;
    }
    // What it uses so far is in the node's sample, unless that is the older of the two.
    const auto shown = own != nullptr && own->time <= sample->time ? own->use : cpu_and_memory{};
    parts.estimated += excess_of(estimates.estimate(*each.pod).use, shown);
  }
  for (const auto& each : departed_) {
    if (sample != nullptr && each.left.sampled_from() < sample->time) {
      ++parts.departed_pods;
      parts.departed += each.use.value_or(cpu_and_memory{});
    }
  }
  parts.load = excess_of(sample != nullptr ? sample->use : cpu_and_memory{}, parts.departed);
  parts.load += parts.estimated;
  return parts;
}

} // namespace usher::plugins
