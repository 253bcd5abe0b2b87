#include "usher/actors/binder/gang_barrier.hpp"

#include <fmt/core.h>

#include <utility>

namespace usher::actors {

gang_barrier::gang_barrier(messages::gang_start terms) : terms_(std::move(terms)) {
  has_arrived_.reserve(terms_.members.size());
  for (const auto& member : terms_.members)
    has_arrived_.emplace(member, false);
}

void gang_barrier::arrive(const model::pod_uid& member) {
  if (!std::exchange(has_arrived_.at(member), true))
    ++arrived_;
  if (arrived_ >= terms_.needed)
    state_ = state::open;
}

void gang_barrier::leave(const model::pod& member, const plugins::failure& why) {
  if (has_arrived_.at(member.uid))
    --arrived_;
  has_arrived_.erase(member.uid);
  if (has_arrived_.size() >= terms_.needed)
    return;
  state_ = state::failed;
  failure_ =
    plugins::failure{.is_error = why.is_error,
                     .message = fmt::format("pod group is unschedulable: the binding of {} has failed: {}",
                                            member.name, why.message),
                     .nominated_node = ""};
}

std::vector<model::pod_uid> gang_barrier::members() const {
  auto result = terms_.members;
  std::erase_if(result, [this](const model::pod_uid& member) { return !has_arrived_.contains(member); });
  return result;
}

} // namespace usher::actors
