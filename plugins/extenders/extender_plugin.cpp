#include "usher/plugins/extenders/extender_plugin.hpp"

#include "usher/plugins/extenders/protocol.hpp"

#include <algorithm>

namespace usher::plugins {

void extender_plugin::join(profile& profile, std::vector<extender> extenders, std::int32_t sample_percentage,
                           const model::logger& log) {
  const auto id = static_cast<plugin_id>(profile.instances.size());
  profile.instances.push_back(
    {.name = std::string{name},
     .plugin = std::make_shared<extender_plugin>(id, std::move(extenders), sample_percentage, log),
     .is_hidden = true});
  for (const auto point : {extension_point::pre_filter, extension_point::filter, extension_point::bind})
    profile.enable(id, point, 1);
  std::ranges::rotate(profile.bind, profile.bind.end() - 1);
}

const extender_plugin* extender_plugin::of(const profile& profile) {
  // It joins last. This runs for every pod, so a profile without it pays for no cast.
  const auto& all = profile.instances;
  return !all.empty() && all.back().is_hidden ? all.back().as<extender_plugin>() : nullptr;
}

std::span<const extender> extender_plugin::extenders_of(const profile& profile) {
  const auto* found = of(profile);
  return found != nullptr ? found->extenders() : std::span<const extender>{};
}

extender_plugin::extender_plugin(plugin_id id, std::vector<extender> extenders,
                                 std::int32_t sample_percentage, model::logger log)
  : id_(id), extenders_(std::move(extenders)), sample_percentage_(sample_percentage), log_(std::move(log)) {
  std::ranges::stable_partition(extenders_, [](const extender& each) { return !each.config.is_ignorable; });
  const auto binder =
    std::ranges::find_if(extenders_, [](const auto& each) { return !each.config.bind_verb.empty(); });
  if (binder != extenders_.end())
    binder_ = *binder;
}

verdict extender_plugin::filter(const subject& who, const node_info& node) const {
  const auto& rejected = who.note.as<rejections>();
  const auto found = std::ranges::lower_bound(rejected, node.node->name, {}, &rejected_node::node);
  return found != rejected.end() && found->node == node.node->name ? found->verdict : verdict{};
}

bind_result extender_plugin::bind(const placement& where) const {
  if (!binder_ || !extender_protocol::concerns(binder_->config, *where.pod))
    return {verdict::skip()};
  // The binding owns the profile, and so this plugin, for as long as the task may be started.
  auto call = [this, body = extender_protocol::ask_to_bind(*where.pod, where.node)](completion done) {
    binder_->post(
      binder_->config.bind_verb, body,
      [config = binder_->config, log = log_, done = std::move(done)](const extender_reply& reply) {
        auto answer = extender_protocol::read_binding(config, reply);
        if (answer.is_error() && config.is_ignorable) {
          log.warning("passing over an ignorable extender: {}", answer.message());
          answer.code = code::skip;
        }
        done(std::move(answer));
      });
  };
  // The line keeps the time-out, once for connecting and once for the answer.
  return {.task = std::move(call), .limit = 2 * binder_->config.timeout + std::chrono::seconds{1}};
}

model::extras extras_for(const extender_config& config) {
  model::extras wanted{.node_annotations = {.has_all = !config.filter_verb.empty()}, // A change wakes pods.
                       .whole_placed_pods = !config.preempt_verb.empty() && !config.caches_nodes,
                       .whole_nodes = config.sees_nodes() && !config.caches_nodes};
  if (config.is_called())
    for (const auto& each : config.resources)
      wanted.managed_resources.names.push_back(each.name);
  if (config.sees_pods())
    wanted.whole_pods = config.resources.empty() ? model::name_set::all() : wanted.managed_resources;
  return wanted;
}

} // namespace usher::plugins
