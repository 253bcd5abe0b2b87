#pragma once

#include "usher/model/objects/declared_kind.hpp"
#include "usher/model/resource_set.hpp"

namespace usher::model {

/// The kinds that some profiles read, each one once, in the way that satisfies every plugin that has declared
/// it. It is immutable, and cheap to copy.
class kind_table {
public:
  /// Has the `ungated_kinds`.
  kind_table();
  /// Has nodes and pods too. Throws an input_error if a custom kind is malformed.
  explicit kind_table(kind_list declared);

  /// By number, so the custom kinds are last.
  std::span<const declared_kind> all() const { return held_->kinds; }
  std::span<const declared_kind> custom() const { return all().subspan(held_->built_in_count); }
  /// Null if it is not here.
  const declared_kind* find(resource kind) const;

  bool is_in_queue(resource kind) const { return held_->in_queue.contains(kind); }
  bool is_in_shards(resource kind) const { return held_->in_shards.contains(kind); }
  bool wakes_pods(resource kind) const { return held_->waking.contains(kind); }

  // It does not travel to workers, which work it out from the profiles.
  std::string to_bytes() const { return {}; }
  static kind_table from_bytes(const std::string& /*none*/) { return {}; }

private:
  struct contents {
    kind_list kinds;
    std::size_t built_in_count = 0;
    resource_set in_queue;
    resource_set in_shards;
    resource_set waking;
  };

  std::shared_ptr<const contents> held_;
};

} // namespace usher::model
