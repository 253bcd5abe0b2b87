#include "usher/model/room_reservation.hpp"

#include <fmt/core.h>

namespace usher::model {

std::string room_reservation::id() const {
  return fmt::format("reservation {} {} {}", static_cast<unsigned>(group.kind), group.full_name(),
                     purpose_label());
}

std::string_view room_reservation::purpose_label() const {
  return why == purpose::waiting_gang  ? "waiting_gang"
         : why == purpose::lost_member ? "lost_member"
                                       : "min_resources";
}

std::string_view room_reservation::purpose_text() const {
  return why == purpose::waiting_gang  ? "waits for room to start"
         : why == purpose::lost_member ? "waits for a member's replacement"
                                       : "has yet to use its minResources";
}

} // namespace usher::model
