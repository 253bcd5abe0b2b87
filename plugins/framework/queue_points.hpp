#pragma once

#include "usher/plugins/framework/object_table.hpp"
#include "usher/plugins/framework/plugin.hpp"

/// The extension points that run in the queue.
namespace usher::plugins {

class pre_enqueue_plugin : public virtual plugin {
public:
  /// A pod that is refused gets no attempt, Event or condition until a change helps it. `objects` has those
  /// of the kinds that are declared `in_queue`. After an error the plugin is asked again, once the pod's
  /// back-off is over.
  virtual verdict pre_enqueue(const model::pod& pod, const object_table& objects) const = 0;
};

struct queued_pod {
  model::pod_ptr pod;
  std::uint64_t ticket = 0; ///< Drawn on arrival and after each failure. A lower one has waited longer.
};

class queue_sort_plugin : public virtual plugin {
public:
  /// A strict weak order. Between equals, the lower ticket goes first.
  virtual bool goes_before(const queued_pod& a, const queued_pod& b) const = 0;
};

} // namespace usher::plugins
