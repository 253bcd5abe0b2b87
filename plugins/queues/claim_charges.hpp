#pragma once

#include "usher/plugins/queues/job_member.hpp"
#include "usher/plugins/queues/usable_room.hpp"

namespace usher::plugins {

/// A ResourceClaim, and the pods of queues that name it.
struct claim_users {
  model::object_key key;
  std::map<std::pair<int, std::uint64_t>, job_member*> users; ///< By their `rank`.
  amounts devices;
  amounts undecided; ///< The part of those that is for requests with choices.

  job_member& payer() const { return *users.begin()->second; }
};

/// Charges each ResourceClaim to one of its pods, so that a claim which they share counts once. That pod is
/// on a node if any of them is.
class claim_charges {
public:
  /// `recharge` is told of each other member that has to be charged anew.
  claim_charges(const usable_room& room, resource_numbers& numbers, std::function<void(job_member&)> recharge)
    : room_(room), numbers_(numbers), recharge_(std::move(recharge)) {}

  /// Sets the `claims` of a member that has some, once it has its `pod`, `shape` and `booked`.
  void charge(job_member& member, const node_table& cluster);
  /// Unsets them.
  void release(job_member& member);
  void note_claim(const model::object_key& key) const;

  /// What the member would add to its queue's use: its charge, with the claims that nobody uses yet. Of each
  /// request with choices, that has the most of each class.
  static amounts request_of(const job_member& member);
  /// What it uses, alone or with others.
  static amounts use_of(const job_member& member);
  /// What would come free without these, which are on nodes. Unless it is `with_leaving` none of them is
  /// terminating, and a claim counts once only terminating pods have it.
  static amounts freed_by(std::span<const job_member* const> victims, bool with_leaving);

private:
  void measure(claim_users& claim, const node_table& cluster) const;

  const usable_room& room_;
  resource_numbers& numbers_;
  std::function<void(job_member&)> recharge_;
  std::unordered_map<model::object_key, claim_users> claims_;
  std::uint64_t tickets_ = 0;
};

} // namespace usher::plugins
