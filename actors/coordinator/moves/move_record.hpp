#pragma once

#include "usher/model/stored_moves.hpp"
#include "usher/scheduling/cycle/cache.hpp"
#include "usher/scheduling/moves/plan.hpp"

/// From a planned move to what is stored of it, and back.
namespace usher::actors {

model::stored_move record_of(const scheduling::planned_move& move, const plugins::node_table& cluster);
/// `pod` is null if it is gone. The result then has a pod with what the record knows.
scheduling::planned_move plan_of(const model::stored_move& record, model::pod_ptr pod);

/// Whether the pod is another of the same owner. A StatefulSet's pod comes back under its name.
bool may_replace(const model::pod& fresh, const model::stored_move& record);
/// Such a pod that has come to the target since, or else one that is pending. Null if there is none.
model::pod_ptr find_replacement(const model::stored_move& record, const scheduling::cache& cache);

} // namespace usher::actors
