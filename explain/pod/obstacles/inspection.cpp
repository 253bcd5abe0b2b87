#include "usher/explain/pod/obstacles/inspection.hpp"

#include "usher/explain/text/words.hpp"
#include "usher/model/formats/field.hpp"
#include "usher/plugins/framework/filter_node.hpp"

namespace usher::explain {

namespace {

using plugins::just;
using plugins::plugin_id;
using plugins::verdict;

constexpr auto describers = std::to_array<std::pair<std::string_view, describer (*)(const inquiry&)>>({
  {"NodeUnschedulable", describe_cordon},
  {"TaintToleration", describe_taints},
  {"NodeAffinity", describe_node_affinity},
  {"NodePorts", describe_ports},
  {"NodeResourcesFit", describe_resources},
  {"VolumeRestrictions", describe_volume_restrictions},
  {"NodeVolumeLimits", describe_volume_limits},
  {"VolumeBinding", describe_volume_binding},
  {"VolumeZone", describe_volume_zone},
  {"PodTopologySpread", describe_spread},
  {"InterPodAffinity", describe_pod_affinity},
  {"DynamicResources", describe_devices},
  {"NodeDeclaredFeatures", describe_declared_features},
});

obstacle gates_of(const model::pod& pod) {
  const auto names = listed(pod.spec.gates, 5);
  const auto* noun = pod.spec.gates.size() > 1 ? "gates " : "gate ";
  return {"gates",
          "waits at the scheduling " + (noun + names),
          {edit::to_pod("remove the scheduling " + (noun + names), 1,
                        [](model::pod& own) { own.spec.gates.clear(); })}};
}

} // namespace

std::optional<std::string> why_not_queued(const plugins::profile_set& profiles, const model::pod& pod,
                                          const plugins::object_table& objects) {
  const auto* profile = profiles.of(pod);
  if (profile == nullptr)
    return "no profile has the schedulerName " + model::quoted(pod.spec.scheduler_name);
  for (const auto& gate : profile->pre_enqueue)
    if (const auto answer = gate->pre_enqueue(pod, objects); !answer.passed())
      return answer.message();
  return std::nullopt;
}

inspection::inspection(const plugins::profile& profile, model::pod_ptr pod,
                       const plugins::node_table& cluster)
  : profile_(profile), cluster_(cluster), attempt_{.pod = std::move(pod)} {
  const auto& subject = *attempt_.pod;
  if (!subject.spec.rare->unreadable.empty()) {
    general_.push_back({"unreadable", "usher cannot read this pod: " + subject.spec.rare->unreadable});
    return;
  }
  for (const auto& each : profile.pre_enqueue)
    if (const auto answer = each->pre_enqueue(subject, cluster.objects()); !answer.passed())
      add_refusal(each.id, answer);
  plugins::plugin_set left_out = 0;
  for (const auto& each : profile.pre_filter) {
    auto [answer, note, only_nodes] = each->pre_filter(subject, cluster);
    attempt_.filter_notes.set(each.id, std::move(note));
    left_out |= answer.code != plugins::code::success ? just(each.id) : 0;
    if (!answer.passed())
      add_refusal(each.id, answer);
    else if (only_nodes)
      std::ranges::sort(only_nodes_[each.id] = std::move(*only_nodes));
  }
  for (std::size_t i = 0; i < profile.filter.size(); ++i)
    if ((left_out & just(profile.filter[i].id)) == 0)
      filters_.push_back({static_cast<std::uint8_t>(i)});
}

void inspection::add_refusal(plugin_id plugin, const verdict& answer) {
  const auto& name = profile_.name_of(plugin);
  const bool is_about_volumes = name.starts_with("Volume") || name == "NodeVolumeLimits";
  add(name == "SchedulingGates" ? obstacles{gates_of(*attempt_.pod)}
      : is_about_volumes
        ? describe_unusable_claims({*attempt_.pod, cluster_, *profile_.instances[plugin].plugin})
        : obstacles{},
      plugin, answer, general_);
}

obstacles inspection::on(const plugins::node_info& node) {
  obstacles found;
  plugins::plugin_set rejected_by = 0;
  for (const auto& each : filters_) {
    attempt_.filters = {each};
    if (const auto [answer, plugin] = filter_node(profile_, attempt_, cluster_, node); !answer.passed()) {
      add(describe(plugin, node, answer), plugin, answer, found);
      rejected_by |= just(plugin);
    }
  }
  for (const auto& [plugin, names] : only_nodes_)
    if ((rejected_by & just(plugin)) == 0 && !std::ranges::binary_search(names, node.node->name))
      add({}, plugin, verdict::unresolvable("is not among the nodes that the plugin names"), found);
  return found;
}

obstacles inspection::describe(plugin_id plugin, const plugins::node_info& node, const verdict& answer) {
  const auto* known =
    std::ranges::find(describers, profile_.name_of(plugin), [](const auto& each) { return each.first; });
  if (known == describers.end() || answer.is_error())
    return {};
  auto& made = describers_[plugin];
  if (!made)
    made = known->second({*attempt_.pod, cluster_, *profile_.instances[plugin].plugin});
  return made(node, answer);
}

/// Several plugins may stumble over one thing, which is then told once.
void inspection::add(obstacles found, plugin_id plugin, const verdict& answer, obstacles& into) const {
  if (found.empty())
    found.push_back({answer.message(), answer.message()});
  for (auto& each : found) {
    each.plugin = profile_.name_of(plugin);
    if (each.reason.empty())
      each.reason = answer.message();
    if (std::ranges::count(into, each.kind, &obstacle::kind) +
          std::ranges::count(general_, each.kind, &obstacle::kind) ==
        0)
      into.push_back(std::move(each));
  }
}

} // namespace usher::explain
