#pragma once

#include "usher/explain/manifests/document.hpp"
#include "usher/model/pod_request.hpp"

#include <map>

namespace usher::model {

/// Amounts by resource, with cpu in millicores. An explicit zero is not the same as no entry.
using amount_map = std::map<std::string, std::int64_t, std::less<>>;

/// The same for any name that ends in `cpu`, such as a quota's `limits.cpu`.
amount_map decode_amount_map(const field& mapping);
/// Adds the amounts whose names are not there yet.
void fill_amounts(boost::json::value& amounts, const field& defaults);

struct container_facts {
  std::string name;
  amount_map requests; ///< A limit stands in for a missing one.
  amount_map limits;
  container_role role = container_role::main;
};

/// What admission and the controllers read of a pod, and a scheduler does not.
struct pod_facts {
  enum class owner : std::uint8_t { nobody, controller, daemon_set, kubelet };

  owner kept_by = owner::nobody;
  bool is_unready = false; ///< Its Ready condition says so. Any other pod is ready once it has a node.
  bool has_deadline = false;
  bool is_written = false; ///< It is written by hand, and so has yet to get past the quotas.
  std::int32_t deletion_cost = 0;
  std::size_t place = 0;               ///< Of the pod or its workload in the input.
  std::int64_t created_at = INT64_MAX; ///< In seconds since 1970. Read only along with `containers`.
  std::string owner_kind;
  std::string owner_name;
  std::string priority_class;
  std::string_view pin; ///< The annotation by which an autoscaler leaves it on its node, if it has one.
  std::shared_ptr<const std::vector<container_facts>> containers; ///< Null unless they were asked for.
};

pod_facts facts_of(const field& pod);
/// The init containers come last.
std::shared_ptr<const std::vector<container_facts>> containers_of(const field& pod);

} // namespace usher::model
