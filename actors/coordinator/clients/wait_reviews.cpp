#include "usher/actors/coordinator/clients/wait_reviews.hpp"

#include <algorithm>

namespace usher::actors {

void wait_reviews::begin(std::shared_ptr<const plugins::binding> binding, plugins::plugin_id plugin) {
  const auto pod = binding->pod().uid;
  end(pod);
  waits_[pod] = {std::move(binding), plugin};
  due_.insert(pod);
}

void wait_reviews::end(const model::pod_uid& pod) {
  if (const auto found = waits_.empty() ? waits_.end() : waits_.find(pod); found != waits_.end()) {
    follow(pod, found->second, {});
    due_.erase(pod);
    waits_.erase(found);
  }
}

void wait_reviews::node_changed_under(const model::pod_uid& pod) {
  if (waits_.contains(pod))
    due_.insert(pod);
}

void wait_reviews::object_changed(const model::object_key& key) {
  if (const auto found = by_object_.find(key); found != by_object_.end())
    due_.insert(found->second.begin(), found->second.end());
}

std::vector<plugins::wait_signal> wait_reviews::run(const plugins::node_table& cluster) {
  std::vector<plugins::wait_signal> signals;
  while (!due_.empty()) {
    const auto pod = std::move(due_.extract(due_.begin()).value());
    auto& waiting = waits_.at(pod);
    const auto& profile = *waiting.binding->profile;
    const auto plugin =
      *std::ranges::find(profile.pre_bind, waiting.plugin, &plugins::enabled<plugins::pre_bind_plugin>::id);
    auto [verdict, objects] = plugin->review(waiting.binding->seen_by(plugin.id), cluster);
    if (verdict) {
      signals.push_back({pod, profile.name_of(plugin.id), std::move(*verdict)});
      end(pod);
    } else {
      follow(pod, waiting, std::move(objects));
    }
  }
  return signals;
}

void wait_reviews::follow(const model::pod_uid& pod, wait& of, std::vector<model::object_key> objects) {
  for (const auto& key : of.objects)
    if (const auto found = by_object_.find(key);
        found != by_object_.end() && found->second.erase(pod) > 0 && found->second.empty())
      by_object_.erase(found);
  of.objects = std::move(objects);
  for (const auto& key : of.objects)
    by_object_[key].insert(pod);
}

} // namespace usher::actors
