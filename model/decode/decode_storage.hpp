#pragma once

#include "usher/model/formats/field.hpp"
#include "usher/model/storage/storage.hpp"

/// Each takes the whole object.
namespace usher::model {

volume_claim decode_volume_claim(const field& source);
persistent_volume decode_persistent_volume(const field& source);
storage_class decode_storage_class(const field& source);
csi_node decode_csi_node(const field& source);
storage_capacity decode_storage_capacity(const field& source);
volume_attachment decode_volume_attachment(const field& source);

} // namespace usher::model
