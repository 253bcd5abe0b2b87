#pragma once

#include "usher/model/selector.hpp"

namespace usher::cli {

/// As kubectl's `-l` has it, such as `app=web,tier notin (db,cache),!canary`. Throws an input_error.
model::label_selector parse_selector(std::string_view text);

} // namespace usher::cli
