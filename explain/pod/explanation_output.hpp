#pragma once

#include "usher/explain/pod/explain_pod.hpp"

#include <boost/json/fwd.hpp>

namespace usher::explain {

/// It fits on a screen whatever the size of the cluster, unless it `is_wide`, and then it has every node.
std::string to_text(const explanation& what, bool is_wide = false);

boost::json::value to_json(const explanation& what);
boost::json::object to_json(const plugins::tenant_report& queue);

} // namespace usher::explain
