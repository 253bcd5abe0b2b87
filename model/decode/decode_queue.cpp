#include "usher/model/decode/decode_queue.hpp"

#include <algorithm>

namespace usher::model {
namespace {

named_amounts decode_queue_amounts(const field& mapping) {
  named_amounts all;
  for (const auto& [name, value] : mapping.members())
    all.push_back({std::string{name}, name == "cpu" ? value.amount().milli() : value.amount().units()});
  std::ranges::sort(all, {}, &resource_list::scalar::name);
  return all;
}

std::string unsupported_in(const field& spec) {
  if (!spec["affinity"].members().empty())
    return "affinity";
  if (!spec["extendClusters"].items().empty())
    return "extendClusters";
  const auto strategy = spec["dequeueStrategy"];
  return !strategy.text().empty() && strategy.one_of({"traverse", "fifo"}) == 1 ? "dequeueStrategy: fifo"
                                                                                : "";
}

} // namespace

queue decode_queue(const field& source) {
  const auto spec = source["spec"];
  const auto status = source["status"];
  const auto count = [&](std::string_view key) { return status[key].integer_in(INT32_MIN, INT32_MAX); };
  const auto state = status["state"].string();
  queue result{{.capability = decode_queue_amounts(spec["capability"]),
                .deserved = decode_queue_amounts(spec["deserved"]),
                .guarantee = decode_queue_amounts(spec["guarantee"]["resource"]),
                .weight = std::max(1, spec["weight"].integer_in(0, 65'535)),
                .priority = spec["priority"].integer_in(INT32_MIN, INT32_MAX),
                .is_reclaimable = spec["reclaimable"].boolean(true),
                .is_open = state.empty() || state == "Open",
                .unsupported = unsupported_in(spec)},
               {state, decode_queue_amounts(status["allocated"]), count("pending"), count("inqueue"),
                count("running"), count("unknown"), count("completed")}};
  if (source["metadata"]["name"].text() == root_queue)
    result.terms.parent.clear();
  else if (!spec["parent"].text().empty())
    result.terms.parent = spec["parent"].text();
  return result;
}

} // namespace usher::model
