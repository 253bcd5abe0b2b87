#include "usher/explain/sandbox/sandbox.hpp"

#include "usher/explain/sandbox/node_choice.hpp"
#include "usher/explain/sandbox/node_copy.hpp"
#include "usher/plugins/indexes/load/node_loads.hpp"
#include "usher/plugins/indexes/node_local/update_local_objects.hpp"

#include <set>

namespace usher::explain {

using plugins::placement_change;

sandbox::experiment::~experiment() { // NOLINT(bugprone-exception-escape)
  box_.undo_.take_back(box_.table_, kept_, [](const plugins::change& /*applied*/) {});
  --box_.experiments_;
}

sandbox::sandbox(const model::manifests& cluster, const plugins::profile_set& profiles) : sandbox(profiles) {
  for (const auto& each : cluster.nodes)
    put(each);
  const auto* loads = table_.index_if_built<plugins::node_loads>();
  std::set<std::string> moved;
  for (const auto& pod : loads != nullptr ? std::span{cluster.departed} : std::span<const model::pod_ptr>{}) {
    place(pod, pod->node_name);
    moved.insert(pod->full_name());
  }
  if (!moved.empty())
    take_off_with_samples(cluster);
  for (const auto& pod : cluster.pods) {
    if (!pod->node_name.empty() && !pod->finished) {
      placement_change placed{pod->node_name, nullptr, pod};
      if (!moved.empty() && moved.contains(pod->full_name())) // The sample of that name is not its own.
        placed.reservations = {plugins::reserved_load{.time = plugins::load_account::never}.as_reservation()};
      apply(placed);
    }
    if (!pod->awaits_node() || profiles.of(*pod) == nullptr)
      continue;
    apply(plugins::pending_change{nullptr, pod});
    if (!pod->nominated_node.empty())
      apply(placement_change{.node = pod->nominated_node, .after = pod, .is_nomination = true});
  }
  for (const auto& each : cluster.objects)
    put(each);
}

sandbox::sandbox(const scheduling::cache_snapshot& seen) : sandbox(*seen.profiles) {
  for (const auto& [name, node, last_chosen, pods, nominees, load] : seen.nodes) {
    if (node)
      apply(plugins::node_change{nullptr, node, last_chosen});
    for (const auto& [pod, reservations] : pods)
      apply(placement_change{.node = name, .after = pod, .reservations = reservations});
    for (const auto& pod : nominees)
      apply(placement_change{.node = name, .after = pod, .is_nomination = true});
  }
  for (const auto& each : seen.objects)
    put(each);
  for (const auto& pod : seen.pending)
    if (seen.profiles->of(*pod) != nullptr)
      apply(plugins::pending_change{nullptr, pod});
}

void sandbox::take_off_with_samples(const model::manifests& cluster) {
  for (const auto& each : cluster.objects)
    if (each->key.kind == model::kind_of<plugins::node_metrics>() ||
        each->key.kind == model::kind_of<plugins::pod_metrics>())
      put(each);
  update_local_objects(table_);
  for (const auto& pod : cluster.departed)
    remove(pod->uid, pod->node_name);
}

const plugins::node_table& sandbox::nodes() {
  update_local_objects(table_);
  return table_;
}

void sandbox::apply(const plugins::change& what) {
  table_.apply(what);
  if (experiments_ > 0)
    undo_.add(inverse_of(what));
}

void sandbox::put(model::node_ptr node) {
  const auto* row = table_.find(node->name);
  apply(plugins::node_change{row != nullptr ? row->node : nullptr, std::move(node)});
}

void sandbox::put(model::object_ptr object) {
  auto before = table_.objects()[object->key];
  apply(plugins::object_change{std::move(before), std::move(object)});
}

void sandbox::place(model::pod_ptr pod, const std::string& node) {
  apply(placement_change{node, nullptr, std::move(pod)});
}

void sandbox::put_node_like(const std::string& original, const std::string& name) {
  const auto row = *table_.find(original);
  put(new_node_like(*row.node, name));
  std::vector<model::object_ptr> copies;
  if (const auto* drivers = table_.find(model::object_key{model::resource::csi_nodes, "", original}))
    copies.push_back(copy_for_node(*drivers, original, name));
  for (const auto& [key, each] : table_.objects_of(model::resource::resource_slices))
    if (auto copy = copy_for_node(*each, original, name))
      copies.push_back(std::move(copy));
  for (auto& each : copies)
    put(std::move(each));
  for (const auto& each : row.pods)
    if (!each.pod->terminating && comes_with_node(*each.pod, original))
      place(std::make_shared<const model::pod>(copy_for_node(*each.pod, name)), name);
}

scheduling::transaction sandbox::begin_transaction() {
  std::uint64_t last_choice = 0;
  for (const auto& row : nodes().rows())
    last_choice = std::max(last_choice, row.last_chosen);
  return {table_, last_choice};
}

void sandbox::remove(const model::pod_uid& pod, const std::string& node) {
  const auto* row = table_.find(node);
  if (row == nullptr)
    return;
  const auto placed = std::ranges::find_if(row->pods, [&](const auto& each) { return each.pod->uid == pod; });
  const auto nominee = std::ranges::find(row->nominees, pod, &model::pod::uid);
  if (placed != row->pods.end())
    apply(placement_change{.node = node, .before = placed->pod, .reservations = placed->reservations});
  else if (nominee != row->nominees.end())
    apply(placement_change{.node = node, .before = *nominee, .is_nomination = true});
}

} // namespace usher::explain
