#pragma once

#include "usher/model/formats/field.hpp"

#include <optional>

namespace usher::model {

struct lease_spec {
  std::string holder; ///< Empty once it has been given up.
  std::int32_t duration_seconds = 0;
  /// The times are only compared as text: other machines' clocks mean nothing here.
  std::string acquire_time;
  std::string renew_time;
  std::int32_t transitions = 0;
  bool operator==(const lease_spec&) const = default;
};

/// What a leader leaves in the Lease that it releases: a watch that has come as far as these resourceVersions
/// has seen every pod that was bound, and every device that was allocated.
struct handover {
  std::int64_t pods = 0;
  std::int64_t resource_claims = 0;

  bool operator==(const handover&) const = default;
};

/// A Lease of coordination.k8s.io/v1.
struct lease {
  lease_spec spec;
  std::string resource_version; ///< Empty for one that has yet to be created.
  std::string uid;
  std::string source = "{}"; ///< The whole object as it was read, so that an update loses no field.
  std::optional<model::handover> handover;
};

/// Throws an input_error.
lease decode_lease(const field& object);
std::string encode_lease(const lease& value, std::string_view namespace_name, std::string_view name);

} // namespace usher::model
