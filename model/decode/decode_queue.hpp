#pragma once

#include "usher/model/decode.hpp"

namespace usher::model {

queue decode_queue(const field& source);

} // namespace usher::model
