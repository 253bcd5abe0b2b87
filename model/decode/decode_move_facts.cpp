#include "usher/model/decode/decode_move_facts.hpp"

#include "usher/model/labels.hpp"

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {
namespace {

constexpr std::int64_t least_critical_priority = 2'000'000'000;
constexpr std::string_view safe_to_evict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
constexpr std::string_view do_not_disrupt = "karpenter.sh/do-not-disrupt";

void read_protection(const field& annotations, move_facts& into) {
  const auto protect = [&](std::string_view key) {
    into.protection = fmt::format("{}={}", key, annotations[key].text());
  };
  const auto span = parse_duration(annotations[do_not_disrupt].text());
  if (annotations[safe_to_evict].text() == "false") {
    protect(safe_to_evict);
  } else if (annotations[do_not_disrupt].text() == "true") {
    protect(do_not_disrupt);
  } else if (const auto* older = "karpenter.sh/do-not-evict"; annotations[older].text() == "true") {
    protect(older);
  } else if (const auto* wish = "descheduler.alpha.kubernetes.io/prefer-no-eviction"; annotations[wish]) {
    protect(wish);
  } else if (span && *span > duration::zero()) {
    protect(do_not_disrupt);
    into.protected_seconds = std::chrono::ceil<std::chrono::seconds>(*span).count();
  }
}

/// As for Cluster Autoscaler, an emptyDir in memory does not count.
std::string local_volume_of(const field& pod) {
  const auto annotations = pod["metadata"]["annotations"];
  if (annotations[safe_to_evict].text() == "true" || annotations["descheduler.alpha.kubernetes.io/evict"])
    return {};
  std::vector<std::string> expendable;
  if (const auto names = annotations["cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"])
    boost::split(expendable, names.string(), [](char c) { return c == ','; });
  for (auto& each : expendable)
    boost::trim(each);
  for (const auto& volume : pod["spec"]["volumes"].items()) {
    const auto name = volume["name"].text();
    if (std::ranges::count(expendable, name) > 0)
      continue;
    for (const std::string_view type : {"hostPath", "emptyDir", "ephemeral"})
      if (volume[type] && (type != "emptyDir" || volume[type]["medium"].text().empty()))
        return fmt::format("{} {}", type, name);
  }
  return {};
}

move_facts::readiness readiness_in(const field& conditions) {
  for (const auto& each : conditions.items())
    if (each["type"].text() == "Ready")
      return each["status"].text() == "True" ? move_facts::readiness::ready : move_facts::readiness::unready;
  return move_facts::readiness::unknown;
}

} // namespace

move_facts decode_move_facts(const field& pod) {
  const auto spec = pod["spec"];
  const auto annotations = pod["metadata"]["annotations"];
  move_facts found;
  for (const auto& owner : pod["metadata"]["ownerReferences"].items()) {
    if (owner["controller"].boolean()) {
      found.owner_kind = owner["kind"].string();
      found.owner_name = owner["name"].string();
    }
  }
  if (annotations["kubernetes.io/config.mirror"])
    found.owner_kind = "Node";
  const auto priority_class = spec["priorityClassName"].text();
  found.is_system_critical = spec["priority"].integer() >= least_critical_priority ||
                             priority_class == "system-cluster-critical" ||
                             priority_class == "system-node-critical";
  const auto restarts = spec["restartPolicy"].text();
  found.runs_to_completion =
    found.owner_kind.ends_with("Job") || restarts == "Never" || restarts == "OnFailure";
  const auto cost = parse_integer(annotations["controller.kubernetes.io/pod-deletion-cost"].text());
  found.deletion_cost =
    static_cast<std::int32_t>(std::clamp<std::int64_t>(cost.value_or(0), INT32_MIN, INT32_MAX));
  found.local_volume = local_volume_of(pod);
  read_protection(annotations, found);
  found.ready = readiness_in(pod["status"]["conditions"]);
  return found;
}

} // namespace usher::model
