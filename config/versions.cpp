#include "usher/config/versions.hpp"

#include "usher/config/gate_names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::config {
namespace {

using plugins::features;

constexpr int never = INT32_MAX;

struct gate {
  std::string_view name;
  int on_from; ///< The first minor version in which it is on by default.
  bool& (*setting)(features&);
  bool is_stable = false; ///< Then AllAlpha and AllBeta leave it alone.
};

constexpr auto gates_with_effect = std::to_array<gate>({
  {"PodLevelResources", 34, [](features& f) -> bool& { return f.pods.pod_level_resources; }},
  {"InPlacePodVerticalScaling", 34, [](features& f) -> bool& { return f.pods.in_place_resize; }},
  {"MatchLabelKeysInPodTopologySpread", 34, [](features& f) -> bool& { return f.pods.spread_label_keys; }},
  {"DynamicResourceAllocation", 34, [](features& f) -> bool& { return f.dynamic_resources; }, true},
  {"SchedulerPopFromBackoffQ", 34, [](features& f) -> bool& { return f.pop_from_backoff; }},
  {"DRAAdminAccess", 34, [](features& f) -> bool& { return f.devices.admin_access; }},
  {"DRAPrioritizedList", 34, [](features& f) -> bool& { return f.devices.prioritized_lists; }},
  {"DRASchedulerFilterTimeout", 34, [](features& f) -> bool& { return f.devices.filter_timeout; }},
  {"DRADeviceTaints", 36, [](features& f) -> bool& { return f.devices.taints; }},
  {"DRAPartitionableDevices", 36, [](features& f) -> bool& { return f.devices.partitions; }},
  {"DRAConsumableCapacity", 36, [](features& f) -> bool& { return f.devices.consumable_capacity; }},
  {"DRADeviceBindingConditions", 36, [](features& f) -> bool& { return f.devices.binding_conditions; }},
  {"DRAResourceClaimDeviceStatus", 34, [](features& f) -> bool& { return f.devices.device_status; }},
  {"DRAExtendedResource", 36, [](features& f) -> bool& { return f.devices.extended_resources; }},
  {"DRADeviceTaintRules", never, [](features& f) -> bool& { return f.devices.taint_rules; }},
  {"NominatedNodeNameForExpectation", 35, [](features& f) -> bool& { return f.nominates_before_binding; }},
  {"VolumeLimitScaling", never, [](features& f) -> bool& { return f.volume_limit_scaling; }},
  {"InPlacePodLevelResourcesVerticalScaling", 36,
   [](features& f) -> bool& { return f.pods.pod_level_resize; }},
  {"NodeDeclaredFeatures", 36, [](features& f) -> bool& { return f.node_declared_features; }},
  {"TaintTolerationComparisonOperators", never,
   [](features& f) -> bool& { return f.pods.numeric_tolerations; }},
  {"StorageCapacityScoring", never, [](features& f) -> bool& { return f.score_storage_capacity; }},
  {"GangScheduling", never, [](features& f) -> bool& { return f.gang_scheduling; }},
  {"GenericWorkload", never, [](features& f) -> bool& { return f.pod_groups; }},
  {"TopologyAwareWorkloadScheduling", never, [](features& f) -> bool& { return f.group_topology; }},
  {"WorkloadAwarePreemption", never, [](features& f) -> bool& { return f.group_preemption; }},
});

/// What follows from the version, and from several gates together.
void add_consequences(kube_version version, const feature_gates& gates, features& to) {
  const bool from_35 = version.minor >= 35;
  const bool from_36 = version.minor >= 36;
  auto& devices = to.devices;
  devices.binding_conditions &= devices.device_status;
  devices.extended_resources &= to.dynamic_resources;
  devices.scores_extended_resources = devices.extended_resources && from_35;
  devices.lends_to_init_containers = from_35;
  devices.tries_slices_by_name = from_36;
  devices.taint_rules = to.dynamic_resources && devices.taints && (devices.taint_rules || !from_35);
  devices.taint_rules_are_alpha = !from_36;
  to.pods.image_volumes = to.pods.infers_user_namespaces = from_36;
  to.volume_limit_scaling &=
    from_35 || gates.contains("VolumeLimitScaling"); // It is not among 1.34's AllAlpha.
  to.names_missing_features = !from_36;
  if (from_36)
    to.required_drivers = plugins::required_drivers::that_ask;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

void parse_gate(std::string_view pair, feature_gates& into) {
  if (pair.starts_with("kube:") || pair.starts_with(':'))
    pair.remove_prefix(pair.find(':') + 1);
  const auto equals = pair.find('=');
  const auto name = trimmed(pair.substr(0, equals));
  const auto value = model::parse_boolean(equals == pair.npos ? "" : trimmed(pair.substr(equals + 1)));
  if (std::ranges::find(gate_names, name) == gate_names.end())
    throw model::input_error{fmt::format("{} is not a known feature gate; {}", model::quoted(name),
                                         model::suggestion(name, gate_names, "remove it"))};
  if (!value)
    throw model::input_error{
      fmt::format("found {}; use {}=true or {}=false", model::quoted(pair), name, name)};
  if (*value && std::ranges::count(missing_gates, name) > 0)
    throw model::input_error{fmt::format(
      "usher does not have {}, and would place pods wrongly; leave it off, or use kube-scheduler", name)};
  into[std::string{name}] = *value;
}

} // namespace

kube_version kube_version::parse(std::string_view text) {
  auto number = text.substr(text.starts_with("kube=") ? 5 : 0);
  number.remove_prefix(number.starts_with('v') ? 1 : 0);
  for (int minor = oldest_named; minor <= newest; ++minor)
    if (number == fmt::format("1.{}", minor) || number == fmt::format("1.{}.0", minor))
      return {minor};
  throw model::input_error{
    fmt::format("{} is not supported; use a version from 1.{} to 1.{}", model::quoted(text), oldest, newest)};
}

kube_version kube_version::of_server(const model::field& report) {
  const auto text = report["emulationMinor"].text(report["minor"].text()); // Vendors write "34+".
  const auto minor = model::parse_integer(text.substr(0, text.find_first_not_of("0123456789")));
  return {static_cast<int>(std::clamp<std::int64_t>(minor.value_or(newest), oldest, newest))};
}

void parse_feature_gates(std::string_view text, feature_gates& into) {
  while (!text.empty()) {
    const auto pair = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), pair.size() + 1));
    if (!trimmed(pair).empty())
      parse_gate(trimmed(pair), into);
  }
}

bool has_effect(std::string_view name) {
  return name == "AllAlpha" || name == "AllBeta" ||
         std::ranges::find(gates_with_effect, name, &gate::name) != gates_with_effect.end();
}

features features_of(kube_version version, const feature_gates& gates) {
  features result{.devices = {.skips_bad_pools = version.minor >= 35,
                              .scores_choices = version.minor >= 35,
                              .timeout_is_error = version.minor >= 36,
                              .mixes_up_choices = version.minor < 36,
                              .repeats_devices = version.minor < 36},
                  .score_balance_by_change = version.minor >= 36};
  for (const auto& [name, on_from, setting, is_stable] : gates_with_effect) {
    const bool by_default = version.minor >= on_from;
    auto given = gates.find(name);
    if (given == gates.end() && !is_stable)
      given = gates.find(by_default ? "AllBeta" : "AllAlpha");
    setting(result) = given == gates.end() ? by_default : given->second;
  }
  add_consequences(version, gates, result);
  return result;
}

} // namespace usher::config
