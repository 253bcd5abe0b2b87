#include "usher/plugins/extenders/spokesman.hpp"

#include "usher/plugins/extenders/protocol.hpp"

#include <algorithm>

namespace usher::plugins {

void extender_spokesman::join(profile& rules, std::vector<extender> extenders, const model::logger& log) {
  std::ranges::stable_partition(extenders, [](const extender& each) { return !each.config.is_ignorable; });
  const auto binder =
    std::ranges::find_if(extenders, [](const auto& each) { return !each.config.bind_verb.empty(); });
  const auto id = static_cast<plugin_id>(rules.instances.size());
  rules.instances.push_back(
    {std::string{name}, std::make_shared<extender_spokesman>(
                          binder == extenders.end() ? std::nullopt : std::optional{*binder}, log)});
  for (const auto point : {extension_point::pre_filter, extension_point::filter, extension_point::bind})
    rules.enable(id, point, 1);
  std::ranges::rotate(rules.bind, rules.bind.end() - 1);
  rules.extenders = std::move(extenders);
}

verdict extender_spokesman::filter(const subject& who, const node_info& node) const {
  const auto& rejected = who.note.as<rejections>();
  const auto found = std::ranges::lower_bound(rejected, node.node->name, {}, &rejected_node::node);
  return found != rejected.end() && found->node == node.node->name ? found->verdict : verdict{};
}

bind_result extender_spokesman::bind(const placement& where) const {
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
