#include "usher/model/room_reservation.hpp"

#include <fmt/core.h>

namespace usher::model {
namespace {

constexpr auto words_by_purpose = std::to_array<std::pair<std::string_view, std::string_view>>({
  {"waiting_gang", "waits for room to start"},
  {"lost_member", "waits for a member's replacement"},
  {"min_resources", "has yet to use its minResources"},
  {"moved_pod", "is being moved"},
  {"cleared_room", "waits while room is cleared for it"},
  {"emptied_node", "is being emptied"},
});

} // namespace

std::string room_reservation::id() const {
  return fmt::format("reservation {} {} {}", static_cast<unsigned>(group.kind), group.full_name(),
                     purpose_label());
}

std::string_view room_reservation::purpose_label() const {
  return words_by_purpose[static_cast<std::size_t>(why)].first;
}

std::string_view room_reservation::purpose_text() const {
  return words_by_purpose[static_cast<std::size_t>(why)].second;
}

} // namespace usher::model
