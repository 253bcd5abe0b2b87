// A quota from a CRD, for `usher --plugin namespace_quota.so`. docs/plugins.md walks through it.
#include "usher/plugins/plugin_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace {

using namespace usher;
using namespace usher::plugins;

/// What is read of a NamespaceQuota. It has the name of its namespace, and is in none itself.
struct quota {
  static constexpr model::resource_names names{"example.com/v1", "NamespaceQuota", "namespacequotas", false};
  static quota decode(const model::field& object) { return {object["spec"]["cpu"].amount().milli()}; }

  std::int64_t cpu = 0; ///< In millicores, as are all amounts here.
};

/// It is capped at a billion cores, so that no sum overflows.
std::int64_t cpu_of(const model::pod& pod) {
  return std::min<std::int64_t>(pod.spec.uses.request.cpu, 1'000'000'000'000);
}

/// What each namespace uses. usher keeps it in step with the pods that are bound or being bound.
class usage final : public table_index {
public:
  /// A nominee has preempted for its share, which only a more important pod may take from it.
  std::int64_t ahead_of(const model::pod& pod) const {
    const auto found = placed_.find(pod.namespace_name);
    auto sum = found == placed_.end() ? 0 : found->second;
    for (const auto& [row, nominees] : nominees_)
      for (const auto& each : nominees)
        if (each->namespace_name == pod.namespace_name && each->uid != pod.uid &&
            each->spec.priority >= pod.spec.priority)
          sum += cpu_of(*each);
    return sum;
  }

  void pod_added(const node_info& /*row*/, const placed_pod& placed) override {
    placed_[placed.pod->namespace_name] += cpu_of(*placed.pod);
  }
  void pod_removed(const node_info& /*row*/, const placed_pod& placed) override {
    const auto left = placed_[placed.pod->namespace_name] -= cpu_of(*placed.pod);
    if (left == 0)
      placed_.erase(placed.pod->namespace_name);
  }
  void row_changed(const node_info& row) override {
    if (row.nominees.empty())
      nominees_.erase(row.row);
    else
      nominees_[row.row] = row.nominees;
  }

private:
  std::map<std::string, std::int64_t> placed_;
  std::map<row_id, std::vector<model::pod_ptr>> nominees_;
};

/// Keeps the cpu requests of a namespace within its quota. A pod may preempt others of its namespace for
/// that.
class namespace_quota final : public pre_filter_plugin, public filter_plugin {
public:
  static constexpr std::string_view name = "NamespaceQuota";
  static model::kind_list kinds() { return {model::declare<quota>()}; }
  static model::extras reads() { return {}; } // It needs no annotation.

  /// Sees the whole cluster, once for each pod.
  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override {
    const auto* found = cluster.find({model::kind_of<quota>(), "", pod.namespace_name});
    if (found == nullptr || cpu_of(pod) == 0)
      return {verdict::skip()};
    const balance note{cluster.index<usage>().ahead_of(pod), found->as<quota>().cpu};
    return {note.judge(pod), state::of(note)};
  }
  bool filter_needs_note() const override { return true; }

  /// After a rejection, preemption asks here whether the pod would pass without some pods of a node.
  verdict filter(const subject& who, const node_info& /*node*/) const override {
    auto note = who.note.as<balance>();
    for (const auto* victim : who.what_if.removed)
      if (victim->namespace_name == who.pod.namespace_name)
        note.used -= cpu_of(*victim);
    return note.judge(who.pod); // The nominees of `what_if.added` are in `used` already.
  }

  event_set retry_on() const override {
    return event::object_changed | event::placed_pod_updated | event::placed_pod_removed;
  }
  bool may_help(const rejection& earlier, const change& what) const override {
    if (const auto* object = std::get_if<object_change>(&what))
      return object->key() == model::object_key{model::kind_of<quota>(), "", earlier.pod.namespace_name};
    return std::get<placement_change>(what).pod().namespace_name == earlier.pod.namespace_name;
  }

private:
  struct balance {
    std::int64_t used = 0;
    std::int64_t limit = 0;

    verdict judge(const model::pod& pod) const {
      if (used + cpu_of(pod) <= limit)
        return {};
      auto reason = fmt::format("namespace {} uses {}m of its {}m cpu, and the pod needs {}m",
                                pod.namespace_name, used, limit, cpu_of(pod));
      return cpu_of(pod) > limit ? verdict::unresolvable(std::move(reason))
                                 : verdict::unschedulable(std::move(reason));
    }
  };
};

} // namespace

USHER_PLUGINS(namespace_quota)
