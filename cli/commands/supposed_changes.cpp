#include "usher/cli/commands/supposed_changes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::cli {

namespace {

void check_shape(const model::node& shape) {
  if (shape.allocatable.pods == 0)
    throw model::input_error{"its Node takes no pod; give it status.allocatable, with pods"};
  for (const auto& [key, value] : shape.labels)
    if (!model::is_qualified_name(key) || !model::is_label_value(value))
      throw model::input_error{
        fmt::format("Node {}: the API server refuses the label {}: {}; use up to 63 letters and digits, "
                    "with -, _ or . between them",
                    model::quoted(shape.name), model::quoted(key), model::quoted(value))};
}

explain::node_model model_of(const options::node_model& named, const model::cluster_input& cluster) {
  if (!named.is_file)
    return explain::node_model::like(named.text, cluster.stored.nodes);
  auto file = model::read_manifests({&named.text, 1}, cluster.server->options());
  if (file.nodes.empty())
    throw model::input_error{named.text + ": holds no Node; give --shape the manifest of one"};
  for (const auto& each : file.nodes)
    model::within(named.text, [&] { check_shape(*each); });
  for (auto& each : file.nodes) { // A kubelet sets these.
    auto registered = std::make_shared<model::node>(*each);
    for (const auto pair :
         {model::label_view{model::hostname_label, each->name}, {"kubernetes.io/os", "linux"}})
      if (find_label(each->labels, pair.key) == nullptr)
        registered->labels = registered->labels.with(pair);
    each = std::move(registered);
  }
  return {named.text, std::move(file.nodes), std::move(file.objects)};
}

} // namespace

void check_what_if_flags(const options& given) {
  const auto counts = given.new_node_counts.size(), models = given.new_node_models.size();
  if (counts > models || (counts < models && !given.finds_fewest_nodes))
    throw model::input_error{"--add-nodes and --like go together, as in --add-nodes 3 --like NODE"};
}

void add_supposed_changes(const options& given, tool_input& into) {
  const auto& nodes = into.cluster.stored.nodes;
  into.node_count = nodes.size();
  into.pool_label = given.pool_label.empty() ? explain::usual_pool_label(nodes) : given.pool_label;
  if (!given.pool_label.empty() && std::ranges::none_of(nodes, [&](const auto& each) {
        return find_label(each->labels, given.pool_label) != nullptr;
      }))
    throw model::input_error{"--pool-label: no node has the label " + model::quoted(given.pool_label)};
  auto& supposed =
    into.supposed = {.reschedules = given.reschedules, .maxes_autoscalers = given.maxes_autoscalers};
  for (const auto& which : given.drained)
    for (const auto& each : explain::nodes_named(which, nodes))
      supposed.drained.insert(each->name);
  for (std::size_t i = 0; i < given.new_node_models.size(); ++i) {
    auto like = model_of(given.new_node_models[i], into.cluster);
    i < given.new_node_counts.size() ? supposed.added.push_back({given.new_node_counts[i], std::move(like)})
                                     : into.candidates.push_back(std::move(like));
  }
  if (given.finds_fewest_nodes && into.candidates.empty())
    into.candidates = explain::node_model::of_each_pool(into.pool_label, nodes);
  if (given.maxes_autoscalers && into.cluster.written.autoscalers.empty() &&
      into.cluster.applied.autoscalers.empty())
    into.cluster.caveats.emplace_back(
      "--hpa-max changes nothing, as there is no HorizontalPodAutoscaler; a dump "
      "needs the output of: kubectl get hpa -A -o yaml");
}

} // namespace usher::cli
