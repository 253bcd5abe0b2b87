#pragma once

#include "usher/messages/internal/snapshot.hpp"

#include <boost/json/fwd.hpp>

/// A kept decision as callers see it. It names nodes and plugins, and no pod.
namespace usher::actors {

boost::json::value decision_json(const messages::found_decision& found);
/// For a terminal.
std::string decision_text(const messages::kept_decision& kept);

} // namespace usher::actors
