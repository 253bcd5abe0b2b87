#include "usher/plugins/stand_ins.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

using model::field;
using model::pod_needs;
using enum extension_point;

/// The placed pods that have required anti-affinity.
class repellers final : public table_index {
public:
  void pod_added(const node_info& /*row*/, const placed_pod& placed) override {
    if (!placed.pod->spec.anti_affinity.empty())
      pods_[placed.pod->uid] = placed.pod;
  }

  void pod_removed(const node_info& /*row*/, const placed_pod& placed) override {
    pods_.erase(placed.pod->uid);
  }

  bool may_repel(const model::pod& pod) const {
    for (const auto& [uid, repeller] : pods_)
      for (const auto& [selector, namespaces] : repeller->spec.anti_affinity)
        if ((namespaces.empty() || std::ranges::count(namespaces, pod.namespace_name) > 0) &&
            selector.matches(pod.labels))
          return true;
    return false;
  }

private:
  std::unordered_map<model::pod_uid, model::pod_ptr> pods_;
};

struct missing_plugin {
  std::string_view name;
  bool pod_needs::*need = nullptr;
  std::string_view constraint;
  std::vector<extension_point> points;
  std::string_view default_args;
  void (*check_args)(const field&) = nullptr;
};

class stand_in final : public pre_filter_plugin {
public:
  explicit stand_in(missing_plugin missing) : missing_(std::move(missing)) {}

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override {
    if (missing_.need != nullptr && pod.spec.needs.*missing_.need)
      return refuse(missing_.constraint);
    if (checks_placed_pods() && cluster.index<repellers>().may_repel(pod))
      return refuse("the required anti-affinity of a placed pod that selects this one");
    return {verdict::skip()};
  }

  bool tied_to_filter() const override {
    return std::ranges::count(missing_.points, extension_point::filter) > 0;
  }

  event_set retry_on() const override { return checks_placed_pods() ? event::placed_pod_removed : 0; }

  bool may_help(const model::pod& pod, const change& what) const override {
    return !pod.spec.needs.pod_affinity &&
           !std::get<placement_change>(what).before->spec.anti_affinity.empty();
  }

  std::vector<extension_point> idle_points() const override { return missing_.points; }

private:
  bool checks_placed_pods() const { return missing_.need == &pod_needs::pod_affinity; }

  pre_filter_result refuse(std::string_view constraint) const {
    return {verdict::unresolvable("usher cannot yet check " + std::string{constraint} + " (" +
                                  std::string{missing_.name} + ")")};
  }

  missing_plugin missing_;
};

void check_volume_binding(const field& args) {
  args.allow_only({"bindTimeoutSeconds", "shape"});
  args["bindTimeoutSeconds"].integer_in(0, INT32_MAX);
  for (const auto& point : args["shape"].items())
    point.allow_only({"utilization", "score"});
}

void check_spread(const field& args) {
  args.allow_only({"defaultingType", "defaultConstraints"});
  const bool listed = args["defaultingType"].one_of({"System", "List"}) == 1;
  for (const auto& constraint : args["defaultConstraints"].items()) {
    if (!listed)
      args["defaultingType"].fail("System takes no defaultConstraints; use List");
    constraint.allow_only({"maxSkew", "topologyKey", "whenUnsatisfiable", "minDomains", "nodeAffinityPolicy",
                           "nodeTaintsPolicy", "matchLabelKeys"});
    constraint["maxSkew"].integer_in(1, INT32_MAX);
    constraint["topologyKey"].required_string();
    if (const auto kind = constraint["whenUnsatisfiable"];
        kind.one_of({"ScheduleAnyway", "DoNotSchedule"}) == 1)
      kind.fail("usher cannot yet check a default DoNotSchedule constraint; use ScheduleAnyway");
  }
}

void check_pod_affinity(const field& args) {
  args.allow_only({"hardPodAffinityWeight", "ignorePreferredTermsOfExistingPods"});
  args["hardPodAffinityWeight"].integer_in(0, 100);
  args["ignorePreferredTermsOfExistingPods"].boolean();
}

void check_dynamic_resources(const field& args) {
  args.allow_only({"filterTimeout", "bindingTimeout"});
  for (const auto& [key, limit] : args.members())
    if (limit.time_span() < model::duration::zero())
      limit.fail("is negative; use 0s or more");
}

void check_preemption(const field& args) {
  args.allow_only({"minCandidateNodesPercentage", "minCandidateNodesAbsolute"});
  const auto share = args["minCandidateNodesPercentage"].integer_in(0, 100);
  if (args["minCandidateNodesAbsolute"].integer_in(0, INT32_MAX) == 0 && share == 0)
    args["minCandidateNodesAbsolute"].fail("is 0, and so is minCandidateNodesPercentage; raise one of them");
}

std::vector<missing_plugin> missing_plugins() {
  return {
    {"VolumeRestrictions", &pod_needs::exclusive_disks, "inline disk volumes", {filter}},
    {"NodeVolumeLimits", &pod_needs::attached_disks, "volume attachment limits", {filter}},
    {"VolumeBinding",
     &pod_needs::volume_claims,
     "persistent volume claims",
     {filter, pre_score, score, reserve, pre_bind},
     R"({"bindTimeoutSeconds": 600})",
     check_volume_binding},
    {"VolumeZone", &pod_needs::volume_claims, "volume zones", {filter}},
    {"PodTopologySpread",
     &pod_needs::spread,
     "DoNotSchedule topology spread constraints",
     {filter, pre_score, score},
     R"({"defaultingType": "System"})",
     check_spread},
    {"InterPodAffinity",
     &pod_needs::pod_affinity,
     "required pod affinity or anti-affinity",
     {filter, pre_score, score},
     R"({"hardPodAffinityWeight": 1, "ignorePreferredTermsOfExistingPods": false})",
     check_pod_affinity},
    {"DynamicResources",
     &pod_needs::resource_claims,
     "resource claims",
     {pre_enqueue, filter, post_filter, score, reserve, pre_bind},
     R"({"filterTimeout": "10s"})",
     check_dynamic_resources},
    {"DefaultPreemption",
     nullptr,
     "",
     {pre_enqueue, post_filter},
     R"({"minCandidateNodesAbsolute": 100, "minCandidateNodesPercentage": 10})",
     check_preemption},
    {"NodeDeclaredFeatures", &pod_needs::node_features, "required node features", {filter}},
    {"GangScheduling", &pod_needs::pod_group, "pod groups", {pre_enqueue, reserve, permit}},
  };
}

} // namespace

registration stand_in_for(std::string_view name, std::optional<std::int32_t> default_weight) {
  const auto all = missing_plugins();
  const auto& missing = all.at(std::ranges::find(all, name, &missing_plugin::name) - all.begin());
  const auto make = [missing](const field& args, const features&) {
    if (missing.check_args != nullptr)
      missing.check_args(args);
    return std::make_shared<stand_in>(missing);
  };
  return {std::string{name}, make, std::string{missing.default_args}, default_weight};
}

std::vector<std::string> stand_ins_of(const profile& rules) {
  std::vector<std::string> names;
  for (const auto& each : rules.pre_filter)
    if (dynamic_cast<const stand_in*>(each.plugin) != nullptr)
      names.push_back(rules.name_of(each.id));
  return names;
}

} // namespace usher::plugins
