#include "usher/apiclient/writes/lease_requests.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace usher::apiclient {

collection lease_requests::as_collection() const {
  return {fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases", escape(namespace_name)),
          "metadata.name=" + name};
}

request lease_requests::read() const {
  return {"GET", as_collection().path + '/' + escape(name)};
}

request lease_requests::write(const model::lease& value) const {
  auto body = encode_lease(value, namespace_name, name);
  return value.resource_version.empty() ? request{"POST", as_collection().path, std::move(body)}
                                        : request{"PUT", read().path, std::move(body)};
}

request lease_requests::event(const model::lease& about, const std::string& message,
                              model::timestamp when) const {
  const auto time = model::format_time(when);
  const auto stamp = model::duration{when.time_since_epoch()}.count();
  const boost::json::value body{
    {"apiVersion", "v1"},
    {"kind", "Event"},
    {"metadata", {{"name", fmt::format("{}.{:x}", name, stamp)}, {"namespace", namespace_name}}},
    {"involvedObject",
     {{"apiVersion", "coordination.k8s.io/v1"},
      {"kind", "Lease"},
      {"namespace", namespace_name},
      {"name", name},
      {"uid", about.uid},
      {"resourceVersion", about.resource_version}}},
    {"type", "Normal"},
    {"reason", "LeaderElection"},
    {"message", message},
    {"source", boost::json::object{{"component", component}}},
    {"reportingComponent", component},
    {"firstTimestamp", time},
    {"lastTimestamp", time},
    {"count", 1}};
  return {"POST", fmt::format("/api/v1/namespaces/{}/events", escape(namespace_name)),
          boost::json::serialize(body)};
}

} // namespace usher::apiclient
