#pragma once

#include "usher/apiclient/http/http.hpp"

#include <functional>
#include <utility>

namespace usher::apiclient {

/// A kind of request. What happens to one kind holds up no other. All but `express` need the write permit.
enum class lane : std::uint8_t {
  urgent, ///< A write of none of the kinds below.
  bindings,
  evictions,
  claims, ///< Volumes and claims.
  plugins,
  events,  ///< These yield to the other writes, and have a `qps` of their own, as in kube-scheduler.
  express, ///< Sent at once and never repeated, as for the Lease. The sender bounds their number.
};

/// An API server gives a write 34 s, however long its webhooks would take.
inline constexpr model::duration full_write_time = std::chrono::seconds{35};

/// `body` is that of the last answer.
using result_handler = std::function<void(model::write_result, std::string body)>;

struct job {
  apiclient::request request;
  apiclient::lane lane = lane::urgent;
  result_handler on_result;
  /// For a bind, its pod's. It goes ahead of the waiting binds of less important pods.
  std::optional<std::int32_t> priority;
  model::duration limit = full_write_time; ///< For each try.
  /// Called at most once, if the server is slow with this write or with those like it.
  std::function<void()> on_slow;
  /// If set, a 429 is an answer like any other, and no sign of load. The Eviction API says no in that way.
  bool is_refused_by_429 = false;
};

} // namespace usher::apiclient
