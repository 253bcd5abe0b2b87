#include "usher/plugins/queues/queue_status.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/core.h>

namespace usher::plugins {
namespace {

namespace json = boost::json;

void count_phase(const std::string& phase, model::queue_status& into) {
  ++(phase == "Inqueue"     ? into.inqueue
     : phase == "Running"   ? into.running
     : phase == "Unknown"   ? into.unknown
     : phase == "Completed" ? into.completed
                            : into.pending);
}

model::named_amounts allocated_in(const queue_account& queue, resource_numbers& numbers) {
  model::named_amounts all;
  for (std::size_t resource = 0; resource < numbers.size(); ++resource)
    if (const auto amount = narrowed(queue.allocated[resource] + queue.leaving[resource]); amount > 0)
      all.push_back({numbers.name_of(resource), amount});
  std::ranges::sort(all, {}, &model::resource_list::scalar::name);
  return all;
}

model::api_call call_to_set(const model::object& queue, const model::queue_status& wanted,
                            const model::queue_status& written) {
  const auto& shown = queue.as<model::queue>().status;
  json::object allocated;
  for (const auto* earlier : {&shown, &written})
    for (const auto& each : earlier->allocated)
      allocated[each.name] = nullptr;
  for (const auto& [name, amount] : wanted.allocated)
    allocated[name] = name != "cpu"        ? std::to_string(amount)
                      : amount % 1000 == 0 ? std::to_string(amount / 1000)
                                           : fmt::format("{}m", amount);
  json::object status{{"allocated", std::move(allocated)}, {"pending", wanted.pending},
                      {"inqueue", wanted.inqueue},         {"running", wanted.running},
                      {"unknown", wanted.unknown},         {"completed", wanted.completed}};
  json::object body;
  if (shown.state.empty()) { // The version keeps it from opening a queue that has been closed since.
    status["state"] = "Open";
    body["metadata"] = json::object{{"resourceVersion", queue.version}};
  }
  body["status"] = std::move(status);
  const auto& names = names_of(model::resource::queues);
  return {"PATCH", fmt::format("/apis/{}/{}/{}/status", names.api_version, names.plural, queue.key.name),
          json::serialize(body), "application/merge-patch+json"};
}

} // namespace

tenant_report report_of(const queue_account& queue, queue_ledger& ledger, const amounts& of_interest) {
  tenant_report result{queue.name, queue.parent != nullptr ? queue.parent->name : "", queue.problem};
  for (std::size_t resource = 0; resource < ledger.numbers().size(); ++resource) {
    tenant_report::line own{ledger.numbers().name_of(resource),
                            narrowed(queue.allocated[resource] + queue.leaving[resource]),
                            narrowed(queue.demand[resource]), queue.share_of(resource)};
    for (const auto& [limited, amount] : queue.capability)
      if (limited == resource)
        own.capability = narrowed(amount);
    const bool is_used = resource != resource_numbers::pods &&
                         (own.allocated > 0 || own.demand > 0 || of_interest[resource] > 0);
    if (is_used || own.capability || queue.guarantee[resource] + queue.deserved[resource] > 0)
      result.resources.push_back(std::move(own));
  }
  std::ranges::sort(result.resources, {}, &tenant_report::line::resource);
  return result;
}

std::vector<model::write> queue_status_writer::take_writes(queue_ledger& ledger, const node_table& cluster) {
  std::unordered_map<const queue_account*, model::queue_status> statuses;
  for (const auto& [key, each] : ledger.jobs())
    if (each.group && each.queue != nullptr)
      count_phase(each.group->as<model::pod_group>().status.state, statuses[each.queue]);

  std::vector<model::write> writes;
  auto before = std::exchange(written_, {});
  for (const auto& [name, queue] : ledger.tree().all()) {
    const auto* object = cluster.find({model::resource::queues, "", name});
    if (object == nullptr || !queue.terms.unreadable.empty())
      continue;
    const auto& shown = object->as<model::queue>().status;
    auto& wanted = statuses[&queue];
    wanted.allocated = allocated_in(queue, ledger.numbers());
    const auto [earlier, is_new] =
      before.try_emplace({name, shown.state.empty() ? object->version : object->uid}, shown);
    auto& last = earlier->second;
    last.state.clear(); // Only a missing one is written.
    if (wanted != last || (is_new && shown.state.empty()))
      writes.emplace_back(call_to_set(*object, wanted, last));
    written_[earlier->first] = std::move(wanted);
  }
  return writes;
}

} // namespace usher::plugins
