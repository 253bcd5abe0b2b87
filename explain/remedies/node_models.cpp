#include "usher/explain/remedies/node_models.hpp"

#include "usher/explain/sandbox/node_choice.hpp"
#include "usher/explain/sandbox/node_copy.hpp"
#include "usher/model/taint_meaning.hpp"
#include "usher/plugins/node_affinity.hpp"
#include "usher/plugins/taint_toleration.hpp"

#include <map>
#include <set>

namespace usher::explain {

namespace {

/// Up to so many nodes all are tried, whatever their shapes.
constexpr std::size_t few_models = 32;
/// Nodes of one type differ by a few pages.
constexpr std::int64_t bytes_alike = std::int64_t{256} << 20;

struct node_model {
  const plugins::node_info* original = nullptr;
  model::node_ptr fresh;
  plugins::node_info daemons;
};

bool has_filter(const plugins::profile& profile, std::string_view name) {
  return std::ranges::any_of(profile.filter,
                             [&](const auto& each) { return profile.name_of(each.id) == name; });
}

/// Those in a gang's other domains come last, but for the ones that are going away.
std::vector<const plugins::node_info*> in_order_of_causes(const explanation& pending,
                                                          const plugins::node_table& cluster) {
  std::map<std::string_view, std::size_t> positions;
  for (const auto& group : pending.causes)
    for (const auto& name : group.nodes)
      positions.emplace(name, group.is_by_extenders ? SIZE_MAX : positions.size());
  std::map<std::tuple<bool, std::size_t, std::string_view>, const plugins::node_info*> sorted;
  for (const auto& row : cluster.rows())
    if (row.node)
      if (const auto position = positions.emplace(row.node->name, cluster.node_count()).first->second;
          position != SIZE_MAX)
        sorted[{is_going_away(*row.node), position, row.node->name}] = &row;
  std::vector<const plugins::node_info*> rows;
  rows.reserve(sorted.size());
  for (const auto& [key, row] : sorted)
    rows.push_back(row);
  return rows;
}

/// The keys of the labels that tell nodes apart rather than pools, such as an instance's id.
std::set<std::string_view> individual_keys(const std::vector<node_model>& models) {
  std::map<std::string_view, std::set<std::string_view>> values;
  for (const auto& each : models)
    for (const auto& [key, value] : each.fresh->labels)
      values[key].insert(value);
  std::set<std::string_view> keys;
  for (const auto& [key, distinct] : values)
    if (distinct.size() > std::max(few_models, models.size() / 2))
      keys.insert(key);
  return keys;
}

std::string shape_of(const node_model& candidate, const std::set<std::string_view>& individual,
                     const plugins::node_table& cluster) {
  const auto& node = *candidate.fresh;
  auto size = node.allocatable;
  size.memory /= bytes_alike;
  size.ephemeral_storage /= bytes_alike;
  auto shape = model::wire::encode(size, node.taints, node.declared_features, candidate.daemons.used.request);
  std::set<std::string> ports;
  for (const auto& each : candidate.daemons.used.ports)
    ports.insert(model::wire::encode(each));
  for (const auto& each : ports)
    shape += each;
  for (const auto& each : node.labels)
    shape += individual.contains(each.key) ? each.key : model::wire::encode(each);
  const auto& original = *candidate.original;
  if (const auto* own = cluster.find(model::object_key{model::resource::csi_nodes, "", original.node->name}))
    for (const auto& each : own->as<model::csi_node>().drivers)
      shape += model::wire::encode(each.name, each.limit);
  if (original.local_objects)
    for (const auto& pool : original.local_objects->pools)
      for (const auto& each : pool->slices)
        shape += each->as<model::resource_slice>().driver +
                 std::to_string(each->as<model::resource_slice>().devices.size());
  return shape;
}

} // namespace

std::vector<std::string> models_for_new_node(const explanation& pending, const plugins::node_table& cluster) {
  const auto& pod = *pending.attempt.pod;
  if (!own_node_of(pod).empty())
    return {};
  const bool has_to_select = has_filter(*pending.profile, plugins::node_affinity::name);
  const bool has_to_tolerate = has_filter(*pending.profile, plugins::taint_toleration::name);
  std::set<std::string> lacking; // So the profile does check these.
  for (const auto& group : pending.causes)
    for (const auto& each : group.obstacles)
      if (each.shortfall && !model::may_be_devices(each.shortfall->resource))
        lacking.insert(each.shortfall->resource);

  std::vector<node_model> models;
  for (const auto* row : in_order_of_causes(pending, cluster)) {
    if (has_to_tolerate && !tolerates_pool(pod, *row->node))
      continue;
    node_model next{row, new_node_like(*row->node, "a new node")};
    const auto is_too_small = [&](const std::string& resource) {
      return pod.spec.uses.request[resource] >
             next.fresh->allocatable[resource] - next.daemons.used.request[resource];
    };
    if ((has_to_select && !selects(pod, *next.fresh)) || std::ranges::any_of(lacking, is_too_small))
      continue;
    for (const auto& each : row->pods)
      if (!each.pod->terminating && comes_with_node(*each.pod, row->node->name))
        next.daemons.add(each);
    if (std::ranges::none_of(lacking, is_too_small))
      models.push_back(std::move(next));
  }

  const auto individual = individual_keys(models);
  std::set<std::string> shapes;
  std::vector<std::string> names, alike;
  for (const auto& each : models)
    (shapes.insert(shape_of(each, individual, cluster)).second ? names : alike)
      .push_back(each.original->node->name);
  for (auto each = alike.begin(); each != alike.end() && names.size() < few_models; ++each)
    names.push_back(*each);
  return names;
}

} // namespace usher::explain
