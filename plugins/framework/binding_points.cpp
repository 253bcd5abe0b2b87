#include "usher/plugins/framework/binding_points.hpp"

namespace usher::plugins {

// Inline, the copying of writes would add half a second to every unit that includes the header.
void effects::append(const effects& more) {
  for (const auto& each : more.writes)
    writes.push_back(each);
  for (const auto& each : more.signals)
    signals.push_back(each);
}

} // namespace usher::plugins
