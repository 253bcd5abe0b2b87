#pragma once

#include "usher/model/pod.hpp"
#include "usher/plugins/extenders/extender.hpp"

#include <optional>
#include <span>

namespace usher::explain {

/// Says what an answer about these pods lacks, since the extender has not been called. Nothing if the
/// scheduler would not call it about any of them either.
std::optional<std::string> note_on_unasked(const plugins::extender_config& extender,
                                           std::span<const model::pod_ptr> pods);

} // namespace usher::explain
