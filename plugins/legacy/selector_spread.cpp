#include "usher/plugins/legacy/selector_spread.hpp"

#include "usher/plugins/census/workloads.hpp"

namespace usher::plugins {
namespace {

enum division : std::uint8_t { by_node, by_zone };

constexpr double zone_share = 2.0 / 3.0;

/// The older label goes first, as it did when this rule was written.
std::string label_of(const model::node& node, std::string_view older, std::string_view newer) {
  const auto* value = find_label(node.labels, older);
  value = value != nullptr ? value : find_label(node.labels, newer);
  return value != nullptr ? *value : "";
}

} // namespace

pre_score_result selector_spread::pre_score(const model::pod& pod, const node_table& cluster) const {
  return pod.spec.spread.empty() ? peers_by(pod, selector_of(pod, cluster))
                                 : pre_score_result{verdict::skip()};
}

points selector_spread::score(const subject& who, const node_info& node) const {
  const auto& found = who.survey.as<tallies>();
  const auto own = rest_of(found[by_node].most, found[by_node][node.node->name]);
  const auto zone = domain_of(*node.node, by_zone);
  if (!zone)
    return static_cast<points>(own);
  return static_cast<points>(own * (1 - zone_share) +
                             zone_share * rest_of(found[by_zone].most, found[by_zone][*zone]));
}

std::optional<std::string> selector_spread::domain_of(const model::node& node, std::size_t division) const {
  if (division == by_node)
    return node.name;
  const auto region = label_of(node, model::beta_region_label, model::region_label);
  const auto zone = label_of(node, model::beta_zone_label, model::zone_label);
  return region.empty() && zone.empty() ? std::nullopt : std::optional{region + '/' + zone};
}

model::label_selector selector_spread::selector_of(const model::pod& pod, const node_table& cluster) const {
  return workload_selector(pod, cluster);
}

model::label_selector service_spreading::selector_of(const model::pod& pod, const node_table& cluster) const {
  return service_selector(pod, cluster);
}

} // namespace usher::plugins
