#pragma once

#include "usher/model/formats/field.hpp"
#include "usher/model/move_facts.hpp"

namespace usher::model {

move_facts decode_move_facts(const field& pod);

} // namespace usher::model
