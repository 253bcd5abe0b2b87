#include "usher/explain/capacity/headroom.hpp"

#include "usher/explain/simulation/gang_results.hpp"
#include "usher/model/words.hpp"

#include <fmt/core.h>

namespace usher::explain {

headroom count_headroom(const replica_source& source, model::cluster_state& cluster,
                        model::scheduler_link& scheduler, const pending_message& message_of) {
  constexpr std::size_t largest_batch = 8192;
  headroom found{source.name};
  const auto first = cluster.pods().size();
  // Fewer than a gang's minimum would only wait for the rest.
  auto batch = std::max<std::size_t>(1, gang_minimum(*source.make(1).pod, cluster));
  for (std::size_t made = 0; found.message.empty() && made < headroom::most_replicas;
       batch = std::min(made + 1, largest_batch)) {
    const auto begin = cluster.pods().size();
    for (const auto end = std::min(made + batch, headroom::most_replicas);
         made < end && found.message.empty();) {
      auto next = source.make(++made);
      auto pod = std::make_shared<model::pod>(*next.pod);
      pod->spec.may_preempt = false;
      pod->node_name.clear();
      next.pod = std::move(pod);
      next.facts.is_written = false;
      if (const auto result = cluster.create(next); const auto* why = std::get_if<model::refusal>(&result))
        found.message = why->message;
    }
    cluster.settle(scheduler);
    cluster.take_changes();
    const auto added = std::span{cluster.pods()}.subspan(begin);
    if (const auto left = std::ranges::find_if(added, &model::pod_record::is_pending); left != added.end()) {
      found.message = message_of(*left->pod);
      found.message.resize(
        std::min(found.message.size(), found.message.find(". "))); // The rest is of preemption.
    }
  }
  for (const auto& each : std::span{cluster.pods()}.subspan(first)) {
    if (each.is_ready()) {
      ++found.replicas;
      ++found.by_node[each.pod->node_name];
    }
  }
  return found;
}

std::string to_text(const headroom& found) {
  return fmt::format("{}{} of {} {}{}.", found.message.empty() ? "At least " : "",
                     model::counted(found.replicas, "more replica"), found.subject,
                     found.replicas == 1 ? "fits" : "fit",
                     found.replicas > 0 ? ", on " + model::counted(found.by_node.size(), "node") : "");
}

} // namespace usher::explain
