#include "usher/scheduling/cycle/transaction.hpp"

#include "usher/plugins/devices/freed_devices.hpp"
#include "usher/plugins/indexes/node_local/update_local_objects.hpp"
#include "usher/plugins/indexes/pods/selecting_objects.hpp"

#include <algorithm>

namespace usher::scheduling {

transaction::~transaction() { // NOLINT(bugprone-exception-escape)
  if (undo_.mark() > 0)
    take_back();
}

void transaction::assume(const plugins::binding& chosen) {
  const auto chosen_before = table_->find(chosen.node)->last_chosen;
  apply(plugins::placement_change{chosen.node, nullptr, chosen.attempt->pod, ++last_change_,
                                  chosen.reservations()},
        plugins::placement_change{.node = chosen.node,
                                  .before = chosen.attempt->pod,
                                  .reservations = chosen.reservations(),
                                  .chosen_before = chosen_before});
  for (const auto& [plugin, amendments] : chosen.holds) {
    for (const auto& each : amendments) {
      const auto shown = table_->objects()[each.base->key];
      const auto& base = shown ? shown : each.base; // A claim that is yet to be created is in no table.
      if (const auto next = amended(base, each.change).result; next && next != base) {
        auto marked = std::make_shared<model::object>(*next);
        marked->unheld = as_watched(base);
        apply(plugins::object_change{shown, std::move(marked)});
      }
    }
  }
  update_nodes();
}

bool transaction::evict(const model::pod_uid& pod, const plugins::node_info& from) {
  const auto found = std::ranges::find_if(from.pods, [&](const auto& each) { return each.pod->uid == pod; });
  if (found == from.pods.end() || !from.node)
    return false;
  charge_budgets(*found->pod);
  for (const auto& claim : claims_held_by(*found->pod, *table_))
    release(claim, [&](const auto& each) { return each.uid == pod; });
  apply(plugins::placement_change{
    .node = from.node->name, .before = found->pod, .reservations = found->reservations});
  update_nodes();
  return true;
}

void transaction::deallocate(const model::object_ptr& claim) {
  release(claim, [](const auto& /*any*/) { return true; });
  update_nodes();
}

void transaction::release(const model::object_ptr& claim,
                          const std::function<bool(const model::claim_consumer&)>& leaves) {
  auto after = std::make_shared<model::object>(*claim);
  auto& status = std::get<model::resource_claim>(after->content);
  std::erase_if(status.consumers, leaves);
  if (status.consumers.empty())
    status.allocation.reset();
  apply(plugins::object_change{claim, std::move(after)});
}

void transaction::charge_budgets(const model::pod& victim) {
  using budgets = plugins::selecting_objects<model::resource::disruption_budgets, model::disruption_budget>;
  std::vector<model::object_ptr> covering;
  for (const auto* each : table_->index<budgets>().selecting(victim))
    covering.push_back(table_->objects()[each->key]);
  for (const auto& before : covering) {
    auto after = std::make_shared<model::object>(*before);
    auto& budget = std::get<model::disruption_budget>(after->content);
    if (budget.disruptions_allowed > 0 && !std::ranges::binary_search(budget.disrupted_pods, victim.name)) {
      --budget.disruptions_allowed;
      apply(plugins::object_change{before, std::move(after)});
    }
  }
}

void transaction::end_nomination(const model::pod& nominee) {
  const auto* row = table_->find(nominee.nominated_node);
  if (row == nullptr)
    return;
  if (const auto found = std::ranges::find(row->nominees, nominee.uid, &model::pod::uid);
      found != row->nominees.end())
    apply(plugins::placement_change{.node = nominee.nominated_node, .before = *found, .is_nomination = true});
}

void transaction::take_back(std::size_t mark) {
  undo_.take_back(*table_, mark, [&](plugins::change&& applied) { untold_.push_back(std::move(applied)); });
  update_nodes();
}

void transaction::apply(plugins::change what) {
  auto undoing = inverse_of(what);
  apply(std::move(what), std::move(undoing));
}

void transaction::apply(plugins::change what, plugins::change undoing) {
  table_->apply(what);
  undo_.add(std::move(undoing));
  untold_.push_back(std::move(what));
}

void transaction::update_nodes() {
  std::ranges::move(update_local_objects(*table_), std::back_inserter(untold_));
}

} // namespace usher::scheduling
