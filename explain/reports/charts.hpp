#pragma once

#include "usher/explain/simulation/usage.hpp"
#include "usher/explain/text/markup.hpp"

#include <span>

/// The parts that the status page and the report have in common.
namespace usher::explain {

/// A square for each node, by zone, and the fullest first.
markup node_map(const usage& now);

enum class node_order : std::uint8_t { by_requests, by_load };

/// Bars for each zone, or each node. With `before`, a mark on each bar shows where it ended then.
markup zone_bars(const usage& now, const usage* before);
markup node_bars(const usage& now, const usage* before, node_order order = node_order::by_requests);

/// What is requested of cpu and memory, and beside each what is used, if that is measured.
std::vector<figure> use_figures(const use& total);

/// A column for each count.
markup column_chart(std::span<const std::uint32_t> counts, std::string_view label);

struct waiting_pod {
  model::pod_ptr pod;
  std::string message;
  bool was_pending = false; ///< Before the change that is judged.
};

/// The largest groups first, each with a few of its pods as `show` gives them.
markup pending_by_cause(std::span<const waiting_pod> pods,
                        const std::function<markup(const model::pod&)>& show);

} // namespace usher::explain
