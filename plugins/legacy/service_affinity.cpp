#include "usher/plugins/legacy/service_affinity.hpp"

#include "usher/model/decode.hpp"
#include "usher/plugins/indexes/pods/pod_counts.hpp"
#include "usher/plugins/indexes/pods/workloads.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

std::vector<peer_score::division> divisions_by(const model::field& labels) {
  std::vector<peer_score::division> divisions;
  for (auto& label : model::decode_names(labels))
    divisions.push_back({std::move(label)});
  return divisions;
}

pod_query likes_of(const model::pod& pod) {
  return {{pod.namespace_name}, false, model::label_selector::of(pod.labels)};
}

/// Null if there is none.
const model::node* first_host(const model::pod& pod, const node_table& cluster) {
  const model::node* first = nullptr;
  if (services_of(pod, cluster).empty())
    return first;
  cluster.index<pod_counts>().by_row(cluster, likes_of(pod)).for_each([&](row_id row, std::int32_t /*pods*/) {
    if (const auto& node = cluster.rows()[row].node; node && (first == nullptr || node->name < first->name))
      first = node.get();
  });
  return first;
}

} // namespace

service_affinity::service_affinity(const model::field& args)
  : peer_score(divisions_by(args["antiAffinityLabelsPreference"])),
    required_(model::decode_names(args["affinityLabels"])) {
  args.allow_only({"affinityLabels", "antiAffinityLabelsPreference"});
  std::ranges::sort(required_);
  required_.erase(std::unique(required_.begin(), required_.end()), required_.end());
}

pre_filter_result service_affinity::pre_filter(const model::pod& pod, const node_table& cluster) const {
  const auto* host = required_.empty() ? nullptr : first_host(pod, cluster);
  model::label_set wanted;
  for (const auto& key : required_) {
    const auto* value = find_label(pod.spec.node_selector, key);
    if (value == nullptr && host != nullptr)
      value = find_label(host->labels, key);
    if (value != nullptr)
      wanted.push_back({key, *value});
  }
  return wanted.empty() ? pre_filter_result{verdict::skip()}
                        : pre_filter_result{.note = state::of(std::move(wanted))};
}

verdict service_affinity::filter(const subject& who, const node_info& node) const {
  return has_labels(node.node->labels, who.note.as<model::label_set>())
           ? verdict{}
           : verdict::unschedulable("node(s) didn't match service affinity");
}

pre_score_result service_affinity::pre_score(const model::pod& pod, const node_table& cluster) const {
  if (!has_divisions())
    return {verdict::skip()};
  const auto services = services_of(pod, cluster);
  const auto first =
    std::ranges::min_element(services, {}, [](const model::object* each) { return each->key.name; });
  return peers_by(pod, first == services.end() ? model::label_selector{}
                                               : (*first)->as<model::workload>().selector);
}

points service_affinity::points_for(const findings& all, std::int32_t /*on_node*/,
                                    std::span<const std::int32_t> around) const {
  double sum = 0;
  for (const auto peers : around)
    sum += peers == outside ? 0 : rest_of(all.total, peers);
  return static_cast<points>(sum / static_cast<double>(std::max<std::size_t>(1, around.size())));
}

bool service_affinity::may_help(const rejection& earlier, const change& what) const {
  if (const auto* placed = std::get_if<placement_change>(&what)) {
    const auto likes = likes_of(earlier.pod);
    return (placed->before && likes.selects(*placed->before)) ||
           (placed->after && likes.selects(*placed->after));
  }
  if (const auto* object = std::get_if<object_change>(&what))
    return object->key().kind == model::resource::services &&
           object->key().namespace_name == earlier.pod.namespace_name;
  const auto* node = std::get_if<node_change>(&what);
  return node != nullptr && (!node->before || !node->after || node->before->labels != node->after->labels);
}

} // namespace usher::plugins
