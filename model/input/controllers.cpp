#include "usher/model/input/controllers.hpp"

#include "usher/model/input/pod_template.hpp"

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

/// Leaves out what differs between the pods of one template.
bool are_placed_alike(const pod& a, const pod& b) {
  const auto parts = [](const pod_spec& spec) {
    return std::tie(spec.scheduler_name, spec.priority, spec.node_selector, spec.affinity, spec.tolerations,
                    spec.images, spec.uses, spec.spread, spec.affinity_terms);
  };
  return parts(a.spec) == parts(b.spec) && has_labels(a.labels, b.labels);
}

class controller {
public:
  controller(const document& source, const controller_view& view,
             const std::shared_ptr<const admission>& server)
    : spec_(source.object["spec"]), cluster_(view.cluster), has_pod_(view.has_pod), room_(view.room),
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
  const pod& pod_at(std::size_t index) const { return *cluster_.pods[index]; }

  bool is_taken(const std::string& name) const {
    return has_pod_(result_.workload.namespace_name + '/' + name);
  }

  void find_own_pods() {
    const auto& [kind, space, name] =
      std::tie(result_.workload.kind, result_.workload.namespace_name, result_.workload.name);
    for (std::size_t i = 0; i < cluster_.pods.size(); ++i) {
      if (!cluster_.pods[i] || pod_at(i).namespace_name != space || pod_at(i).finished ||
          (pod_at(i).terminating && kind != "StatefulSet") ||
          !result_.workload.selector.matches(pod_at(i).labels))
        continue;
      const auto keeper = cluster_.origins[i].kept_by;
      const auto& owner = pod_at(i).spec.controller;
      if (kind == "Deployment"  ? owner && owner->name.substr(0, owner->name.rfind('-')) == name
          : kind == "DaemonSet" ? keeper == pod_origin::keeper::daemon_set
          : kind == "Job"       ? true
                                : keeper == pod_origin::keeper::nobody || (owner && owner->name == name))
        own_.push_back(i);
    }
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

  /// The template takes the revision of the first pod that it could have made.
  void roll_out() {
    bool has_revision = false;
    remove_if([&](const pod& old) {
      auto trial = template_;
      trial.take_revision_of(old);
      const auto fresh =
        result_.workload.kind == "DaemonSet" ? trial.for_node(old.name, node_of(old)) : trial.named(old.name);
      if (old.terminating || !are_placed_alike(old, *fresh.pod))
        return true;
      if (!std::exchange(has_revision, true))
        template_ = std::move(trial);
      return false;
    });
  }

  std::size_t count_in(const char* key, std::size_t others) const {
    const auto count = static_cast<std::size_t>(spec_[key].integer_in(0, INT32_MAX, 1));
    if (count > room_ + others)
      spec_[key].fail(fmt::format("{} is too many; at most {} pods are made in all", count, max_made_pods));
    return count;
  }

  std::size_t wanted_count() const {
    if (result_.workload.kind != "Job")
      return count_in("replicas", own_.size());
    if (spec_["suspend"].boolean())
      return 0;
    const bool ends_sooner =
      spec_["completions"] && spec_["completions"].integer() < spec_["parallelism"].integer(1);
    return count_in(ends_sooner ? "completions" : "parallelism", own_.size());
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
    for (const auto& each : cluster_.nodes) {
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
    if (result_.workload.made.size() >= room_)
      spec_.fail(fmt::format("needs too many pods; at most {} are made in all", max_made_pods));
    result_.workload.made.push_back(std::move(made.pod));
    std::ranges::move(made.objects, std::back_inserter(result_.objects));
  }

  field spec_;
  const manifests& cluster_;
  std::function<bool(const std::string&)> has_pod_;
  std::size_t room_;
  pod_template template_;
  reconciliation result_;
  std::vector<std::size_t> own_;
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
