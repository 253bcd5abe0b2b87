#pragma once

#include "usher/model/devices/devices.hpp"
#include "usher/model/formats/field.hpp"

/// Each takes the whole object, as resource.k8s.io/v1 has it.
namespace usher::model {

resource_slice decode_resource_slice(const field& source);
device_class decode_device_class(const field& source);
device_taint_rule decode_device_taint_rule(const field& source);
resource_claim decode_resource_claim(const field& source);
/// Only what the claim has been given, and not what it asks for.
resource_claim decode_claim_status(const field& source);

} // namespace usher::model
