#pragma once

#include "usher/scheduling/gangs/gang_room.hpp"

namespace usher::scheduling {

/// What one reservation is to keep on each of its nodes.
class reservation_plan {
public:
  reservation_plan(model::object_key group, model::room_reservation::purpose why)
    : terms_{std::move(group), why} {}

  /// Its requests and its host ports, and with the first on a node its labels and its anti-affinity too.
  void add_member(const model::pod& member, const model::node& node);
  void add_room(const model::resource_list& request, const std::string& node);
  /// Spreads `wanted` over as few of the nodes as it can, in their order, and takes it off their room.
  /// Returns whether they had it all.
  bool add_across(load wanted, std::span<std::pair<const plugins::node_info*, load>> nodes,
                  const gang_room& room);
  void set_start(std::optional<std::int64_t> starts_by) { terms_.starts_by = starts_by; }

  const model::room_reservation& terms() const { return terms_; }
  std::vector<std::string> nodes() const;
  /// By node. They are like `example`, a member, in their priority and their job.
  std::map<std::string, model::pod_ptr> placeholders(const model::pod& example, bool may_preempt) const;

private:
  model::pod& on(const std::string& node);

  model::room_reservation terms_;
  std::map<std::string, model::pod> kept_;
};

} // namespace usher::scheduling
