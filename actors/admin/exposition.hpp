#pragma once

#include "usher/actors/https/admin_settings.hpp"
#include "usher/actors/https/http_message.hpp"
#include "usher/messages/scheduler.hpp"

/// Prometheus' text format, by prometheus-cpp.
namespace usher::actors {

http_response expose(const model::readings& readings, const metric_rules& rules);

/// Each pod's requests and limits. The text is made piece by piece as it is sent, since it can be 100 MB.
http_response expose_resources(std::shared_ptr<const messages::pod_list> list);

} // namespace usher::actors
