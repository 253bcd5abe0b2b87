#pragma once

#include "usher/plugins/framework/node_table.hpp"
#include "usher/plugins/rebalancing/owners.hpp"

namespace usher::scheduling {

/// Null unless the table has the pod's controller.
const plugins::pod_owner* owner_of(const model::pod& pod, const plugins::node_table& cluster);

/// The pending pod that would come if this one were evicted. It keeps the name, the uid and so the claims.
///
/// It is made from the owner's present template. What admission would add to that is known only from the
/// older pod, which keeps its priority, and lends the requests that the template lacks. If that pod was made
/// from this same template, it also keeps whatever is stricter than the template, which a webhook has added.
/// With no template it is a copy.
model::pod replacement_of(const model::pod& older, const plugins::pod_owner* owner);

} // namespace usher::scheduling
