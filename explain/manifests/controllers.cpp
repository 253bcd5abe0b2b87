#include "usher/explain/manifests/controllers.hpp"

#include "usher/explain/manifests/pod_template.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace usher::model {

namespace {

/// The node that a DaemonSet's pod is on, or is meant for.
std::string node_of(const pod& daemon) {
  const auto named = daemon.spec.affinity.named_nodes();
  return daemon.node_name.empty() && named && !named->empty() ? named->front() : daemon.node_name;
}

/// For a pod whose template is not known. Every field counts but those that admission or a controller sets,
/// or that have to do with the names of the pod and its containers.
bool are_placed_alike(const pod& a, const pod& b) {
  auto own = a.spec;
  own.gates = b.spec.gates;
  own.may_preempt = b.spec.may_preempt;
  own.controller = b.spec.controller;
  own.scored_request = b.spec.scored_request;
  own.volume_claims = b.spec.volume_claims;
  own.resource_claims = b.spec.resource_claims;
  auto& rare = own.rare.edit();
  rare.extended_requests = b.spec.rare->extended_requests;
  rare.pod_group = b.spec.rare->pod_group;
  rare.names_workload = b.spec.rare->names_workload;
  return own == b.spec && has_labels(a.labels, b.labels) &&
         std::ranges::is_permutation(a.spec.volume_claims, b.spec.volume_claims) &&
         a.spec.resource_claims.size() == b.spec.resource_claims.size();
}

class controller {
public:
  controller(const document& source, const controller_view& view,
             const std::shared_ptr<const admission>& server)
    : spec_(source.object["spec"]), view_(view), server_(server),
      template_(source, server), result_{template_.describe()} {}

  reconciliation run() {
    find_own_pods();
    const auto& kind = result_.workload.kind;
    if (kind == "Deployment" || kind == "StatefulSet" || kind == "DaemonSet")
      roll_out();
    if (kind == "DaemonSet")
      cover_nodes();
    else if (kind == "StatefulSet")
      fill_ordinals();
    else
      scale();
    if (auto owner = template_.replica_set())
      result_.objects.push_back(std::move(owner));
    if (kind != "DaemonSet")
      result_.workload.one_more = template_.further_replicas();
    result_.workload.replaced = result_.removed.size();
    return std::move(result_);
  }

private:
  const pod& pod_at(std::size_t index) const { return *view_.cluster.pods[index]; }

  bool is_taken(const std::string& name) const {
    return view_.has_pod(result_.workload.namespace_name + '/' + name);
  }

  /// But for a Deployment and a DaemonSet, it also adopts those that it selects and that have no owner.
  void find_own_pods() {
    const auto& workload = result_.workload;
    const auto add_if_selected = [&](std::size_t i) {
      if (view_.cluster.pods[i] && pod_at(i).namespace_name == workload.namespace_name &&
          !pod_at(i).finished && (!pod_at(i).terminating || workload.kind == "StatefulSet") &&
          workload.selector.matches(pod_at(i).labels))
        own_.push_back(i);
    };
    std::ranges::for_each(view_.owned, add_if_selected);
    for (std::size_t i = 0;
         workload.kind != "Deployment" && workload.kind != "DaemonSet" && i < view_.cluster.pods.size(); ++i)
      if (view_.cluster.origins[i].kept_by == pod_origin::owner::nobody)
        add_if_selected(i);
    usual_count_ = view_.replaced && view_.replaced->object["spec"]["replicas"]
                     ? view_.replaced->object["spec"]["replicas"].integer_in(0, INT32_MAX)
                     : std::max(1, static_cast<std::int32_t>(own_.size()));
  }

  template <class Test>
  void remove_if(Test goes) {
    std::erase_if(own_, [&](std::size_t index) {
      const bool does = goes(pod_at(index));
      if (does)
        result_.removed.push_back(index);
      return does;
    });
  }

  /// What a template would make in the place of this pod.
  pod_ptr twin_of(const pod& old, pod_template model) const {
    model.take_revision_of(old);
    return (result_.workload.kind == "DaemonSet" ? model.for_node(old.name, node_of(old))
                                                 : model.named(old.name))
      .pod;
  }

  /// Two templates are compared if both are known, since a webhook may have changed the pods.
  bool is_current(const pod& old) const {
    const auto fresh = twin_of(old, template_);
    if (!view_.replaced)
      return are_placed_alike(old, *fresh);
    try {
      const auto former = twin_of(old, {*view_.replaced, server_});
      return former->spec == fresh->spec && former->labels == fresh->labels;
    } catch (const input_error&) { // Such as for a class that is gone.
      return are_placed_alike(old, *fresh);
    }
  }

  void roll_out() {
    remove_if([&](const pod& old) { return old.terminating || !is_current(old); });
    if (!own_.empty())
      template_.take_revision_of(pod_at(own_.back()));
  }

  std::size_t count_in(const char* key, std::int32_t fallback) const {
    const auto count = static_cast<std::size_t>(spec_[key].integer_in(0, INT32_MAX, fallback));
    if (count > view_.room + own_.size())
      spec_[key].fail(fmt::format("{} is too many; at most {} pods are made in all", count, max_made_pods));
    return count;
  }

  std::size_t wanted_count() const {
    if (result_.workload.kind != "Job")
      return count_in("replicas", usual_count_);
    if (spec_["suspend"].boolean())
      return 0;
    const bool ends_sooner =
      spec_["completions"] && spec_["completions"].integer() < spec_["parallelism"].integer(1);
    return count_in(ends_sooner ? "completions" : "parallelism", 1);
  }

  void scale() {
    const auto wanted = wanted_count();
    std::ranges::stable_partition(own_, [&](std::size_t index) { return !pod_at(index).node_name.empty(); });
    for (; own_.size() > wanted; own_.pop_back())
      result_.removed.push_back(own_.back());
    for (std::size_t number = 1; own_.size() + result_.workload.made.size() < wanted; ++number)
      if (const auto name = template_.name_of(number); !is_taken(name))
        add(template_.named(name));
  }

  void fill_ordinals() {
    const auto first = static_cast<std::size_t>(spec_["ordinals"]["start"].integer_in(0, INT32_MAX));
    const auto count = wanted_count();
    std::set<std::string> missing;
    for (auto ordinal = first; ordinal < first + count; ++ordinal)
      missing.insert(template_.name_of(ordinal));
    remove_if([&](const pod& old) { return missing.erase(old.name) == 0; });
    std::set<std::string_view> freed;
    for (const auto index : result_.removed)
      freed.insert(pod_at(index).name);
    for (auto ordinal = first; ordinal < first + count; ++ordinal) {
      const auto name = template_.name_of(ordinal);
      if (missing.contains(name) && is_taken(name) && !freed.contains(name))
        throw input_error{fmt::format(
          "metadata.name: its pod {} has the name of another; rename one of the two", quoted(name))};
      if (missing.contains(name))
        add(template_.named(name));
    }
  }

  void cover_nodes() {
    std::set<std::string> covered;
    for (const auto index : own_)
      covered.insert(node_of(pod_at(index)));
    const auto unpinned = template_.named(result_.workload.name).pod;
    const auto& wants = unpinned->spec;
    for (const auto& each : view_.cluster.nodes) {
      if (covered.contains(each->name) || !has_labels(each->labels, wants.node_selector) ||
          !wants.affinity.allows(*each) || keeps_off(each->taints, wants.tolerations) ||
          (!unpinned->node_name.empty() && unpinned->node_name != each->name))
        continue;
      auto name = result_.workload.name + '-' + each->name;
      while (is_taken(name))
        name += "-new";
      add(template_.for_node(name, each->name));
    }
  }

  void add(replica made) {
    if (result_.workload.made.size() >= view_.room)
      spec_.fail(fmt::format("needs too many pods; at most {} are made in all", max_made_pods));
    result_.workload.made.push_back(std::move(made.pod));
    std::ranges::move(made.objects, std::back_inserter(result_.objects));
  }

  field spec_;
  const controller_view& view_;
  std::shared_ptr<const admission> server_;
  pod_template template_;
  reconciliation result_;
  std::vector<std::size_t> own_;
  std::int32_t usual_count_ = 1; ///< For a manifest with no `replicas`, which leaves them to an autoscaler.
};

} // namespace

bool is_workload_kind(std::string_view kind) {
  return kind == "Deployment" || kind == "ReplicaSet" || kind == "ReplicationController" ||
         kind == "StatefulSet" || kind == "DaemonSet" || kind == "Job";
}

reconciliation reconcile(const document& source, const controller_view& view,
                         const std::shared_ptr<const admission>& server) {
  return source.within([&] { return controller{source, view, server}.run(); });
}

} // namespace usher::model
