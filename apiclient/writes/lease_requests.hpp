#pragma once

#include "usher/apiclient/watch/list_watch.hpp"
#include "usher/model/lease.hpp"

namespace usher::apiclient {

/// The requests about one Lease. They need no right that kube-scheduler's role lacks.
struct lease_requests {
  std::string namespace_name;
  std::string name;
  std::string component; ///< The source of its Events.

  collection as_collection() const;
  request read() const;
  request write(const model::lease& value) const;
  request event(const model::lease& about, const std::string& message, model::timestamp when) const;
};

} // namespace usher::apiclient
