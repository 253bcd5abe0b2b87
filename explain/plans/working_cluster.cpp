#include "usher/explain/plans/working_cluster.hpp"

#include "usher/plugins/rebalancing/rebalancing.hpp"
#include "usher/scheduling/gangs/classify_member.hpp"
#include "usher/scheduling/moves/owner_health.hpp"
#include "usher/scheduling/moves/pins.hpp"
#include "usher/scheduling/moves/replacement.hpp"

namespace usher::explain {
namespace {

amount_scale scale_for(const plugins::node_table& cluster, const plan_request& request) {
  model::resource_list largest, wanted;
  for (const auto& row : cluster.rows()) {
    if (!row.node)
      continue;
    row.node->allocatable.for_each([&](std::string_view name, std::int64_t amount) {
      if (amount > largest[name])
        largest.add(name, amount - largest[name]);
    });
    wanted += row.used.request;
  }
  for (const auto* pods : {&request.pending, &request.wanted})
    for (const auto& each : *pods)
      wanted += each->spec.uses.request;
  return {largest, wanted};
}

const plugins::pod_metrics* sample_of(const model::pod& pod, const plugins::node_table& cluster) {
  return content_of<plugins::pod_metrics>(
    cluster.objects()[{model::kind_of<plugins::pod_metrics>(), pod.namespace_name, pod.name}]);
}

std::uint64_t owner_hash_of(const model::pod& pod) {
  return model::hash_bytes(pod.details->moves->owner_name, model::hash_bytes(pod.namespace_name));
}

std::int64_t part_of(std::int64_t whole, std::int64_t own, std::int64_t all) {
  return all > 0 ? static_cast<std::int64_t>(model::int128{whole} * std::min(own, all) / all) : 0;
}

} // namespace

double plan_node::load_share() const {
  const auto share = [](std::int64_t used, std::int64_t all) {
    return all > 0 ? static_cast<double>(used) / static_cast<double>(all) : 0;
  };
  return std::max(share(load.cpu, allocatable.cpu), share(load.memory, allocatable.memory));
}

working_cluster::working_cluster(scheduling::transaction& table, const plan_request& request)
  : table_(table), request_(request), keeps_counts_(table.nodes().index<plugins::pod_counts>()),
    scale_(scale_for(table.nodes(), request)), rules_(*request.profiles, table.nodes()) {
  add_nodes();
  add_placed_pods();
  add_pins();
  auto pending = request.pending;
  std::erase_if(pending, [&](const model::pod_ptr& each) {
    const auto* profile = request.profiles->of(*each);
    return profile == nullptr || !each->nominated_node.empty() ||
           !scheduling::is_ready(*profile, *each, table.nodes());
  });
  std::ranges::sort(pending, {}, [](const model::pod_ptr& each) {
    return std::tuple{-std::int64_t{each->spec.priority}, std::string_view{each->namespace_name},
                      std::string_view{each->name}};
  });
  for (const auto* pods : {&std::as_const(pending), &request.wanted})
    for (const auto& each : *pods)
      add_pod(each, *each, no_node);
  add_loads();
}

void working_cluster::add_nodes() {
  for (const auto& row : table().rows())
    if (row.node)
      nodes_.push_back(
        {.row = &row,
         .pin = scheduling::pin_of(*row.node),
         .takes_pods = scheduling::is_good_target(*row.node),
         .allocatable = plugins::bounded({row.node->allocatable.cpu, row.node->allocatable.memory})});
  std::ranges::sort(nodes_, {}, &plan_node::name);
  by_row_.assign(table().rows().size(), no_node);
  for (node_index i = 0; i < nodes_.size(); ++i) {
    by_row_[nodes_[i].row->row] = i;
    refresh(nodes_[i]);
  }
}

void working_cluster::add_placed_pods() {
  for (node_index home = 0; home < nodes_.size(); ++home) {
    std::vector<model::pod_ptr> own;
    for (const auto& each : nodes_[home].row->pods)
      if (!each.pod->terminating)
        own.push_back(each.pod);
    std::ranges::sort(own, {}, [](const auto& each) {
      return std::pair{owner_hash_of(*each), std::string_view{each->name}};
    });
    for (const auto& each : own)
      add_pod(each, scheduling::replacement_of(*each, scheduling::owner_of(*each, table())), home);
    nodes_[home].was_in_use = !nodes_[home].workloads.empty();
  }
  rules_.finish();
}

void working_cluster::add_pod(const model::pod_ptr& pod, const model::pod& replacement, node_index home) {
  const auto index = static_cast<pod_index>(pods_.size());
  const auto& spec = replacement.spec;
  pods_.push_back({.original = pod,
                   .placed = home != no_node ? pod : nullptr,
                   .home = home,
                   .node = home,
                   .taken = scale_.of(pod->spec.uses.request),
                   .need = scale_.of(spec.uses.request),
                   .owner = owner_hash_of(*pod),
                   .node_choice = hash_of(spec.affinity.required,
                                          model::mix(spec.node_selector.hash(), spec.tolerations.hash())),
                   .rules = home != no_node ? rules_.add(index, pod, replacement) : nullptr});
  if (home != no_node && plugins::is_workload(*pod))
    nodes_[home].workloads.push_back(index);
}

void working_cluster::add_pins() {
  const auto& live = request_.live;
  const scheduling::pin_rules rules{request_.profiles.get(), request_.settings.moves_jobs, live.has_value()};
  scheduling::owner_health owners;
  for (std::size_t i = 0; live && i < pods_.size() + request_.pending.size(); ++i)
    owners.count(i < pods_.size() ? *pods_[i].original : *request_.pending[i - pods_.size()], 1);
  std::unordered_map<std::uint64_t, std::int32_t> loose_pods; // By Job.
  for (auto& each : pods_) {
    const auto& pod = *each.original;
    auto& pin = each.pin = pin_of(pod, rules, table());
    if (pin.empty())
      pin = scheduling::budget_pin_of(pod, table());
    if (const auto& host = nodes_[each.home]; pin.empty() && !host.pin.empty())
      pin = "is on a node that " + host.pin;
    if (const auto* job = pin.empty() && pod.details->moves->runs_to_completion
                            ? scheduling::owner_of(pod, table())
                            : nullptr;
        job != nullptr && ++loose_pods[each.owner] > job->spare_pods)
      pin = "is of a Job that could fail if it lost more pods";
    if (!pin.empty() || !live)
      continue;
    if (live->moved_pods.contains(pod.uid))
      pin = "has been moved lately";
    else if (live->spared_owners.contains(scheduling::owner_name_of(pod)))
      pin = "is of an owner whose last move has failed";
    else if (!owners.is_whole(pod, table()))
      pin = "is of an owner whose pods are not all Ready";
  }
}

/// A pod takes what it is measured to use. With no samples of pods, that is its share of its node's load.
void working_cluster::add_loads() {
  const auto* loads = table().index_if_built<plugins::node_loads>();
  for (auto& host : nodes_) {
    const auto& live = request_.live;
    host.is_measured =
      live ? live->loads.contains(host.name()) : plugins::measured_load_of(*host.row).has_value();
    host.load = live && host.is_measured ? live->loads.at(host.name()) : plugins::load_of(*host.row);
    has_load_ |= host.is_measured;
  }
  has_load_ &= loads != nullptr;
  if (!has_load_)
    return;
  const bool has_samples = !table().objects_of(model::kind_of<plugins::pod_metrics>()).empty();
  for (auto& each : pods_) {
    const auto& pod = *each.original;
    const auto* host = each.home != no_node && nodes_[each.home].is_measured ? &nodes_[each.home] : nullptr;
    if (const auto* own = host != nullptr ? sample_of(pod, table()) : nullptr) {
      each.use = own->sample.use;
    } else if (host != nullptr && !has_samples) {
      const auto& [asked, all] = std::tie(pod.spec.uses.padded, host->row->used.padded);
      each.use = {part_of(host->load.cpu, asked.cpu, all.cpu),
                  part_of(host->load.memory, asked.memory, all.memory)};
    } else {
      each.use = loads->estimate(pod).use;
    }
  }
}

bool working_cluster::is_hot(const plan_node& host) const {
  const auto above = load_above(host, 0);
  return host.is_measured &&
         ((above.cpu > 0 && host.allocatable.cpu > 0) || (above.memory > 0 && host.allocatable.memory > 0));
}

unsigned working_cluster::effort() const {
  return std::clamp<std::size_t>(4000 / (pods_.size() + 1), 1, 48);
}

model::pod_ptr working_cluster::arriving(pod_index index) const {
  const auto& own = pods_[index];
  if (own.home == no_node)
    return own.original;
  return own.moves > 0 ? own.placed
                       : std::make_shared<const model::pod>(scheduling::replacement_of(
                           *own.original, scheduling::owner_of(*own.original, table())));
}

void working_cluster::record(plan_step done, model::pod_ptr placed) {
  auto& own = pods_[done.pod];
  done.from = own.node;
  done.before = std::exchange(own.placed, std::move(placed));
  ++own.moves;
  shift(done.pod, done.to);
  steps_.push_back(std::move(done));
  table_.take_changes(); // Nobody follows them.
}

void working_cluster::take_back(std::size_t count) {
  if (count >= steps_.size())
    return;
  table_.take_back(steps_[count].mark);
  table_.take_changes();
  for (; steps_.size() > count; steps_.pop_back()) {
    auto& last = steps_.back();
    pods_[last.pod].placed = std::move(last.before);
    --pods_[last.pod].moves;
    shift(last.pod, last.from);
  }
}

void working_cluster::shift(pod_index index, node_index to) {
  auto& own = pods_[index];
  if (const auto from = std::exchange(own.node, to); from != no_node) {
    std::erase(nodes_[from].workloads, index);
    nodes_[from].load -= own.use;
    refresh(nodes_[from]);
  }
  if (to != no_node) {
    auto& all = nodes_[to].workloads;
    const auto place_of = [&](pod_index each) { return std::pair{pods_[each].owner, each}; };
    all.insert(std::ranges::lower_bound(all, place_of(index), {}, place_of), index);
    nodes_[to].load += own.use;
    refresh(nodes_[to]);
  }
}

void working_cluster::refresh(plan_node& host) {
  const auto& row = *host.row;
  host.free = scale_.free_of(row.node->allocatable, row.used.request,
                             row.local_objects && !row.local_objects->pools.empty());
  ++host.version;
}

} // namespace usher::explain
