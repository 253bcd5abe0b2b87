#include "usher/explain/text/cause_in.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace usher::explain {

std::string cause_in(std::string_view message) {
  constexpr std::string_view opening = " nodes are available: ";
  if (const auto name = message.find("pod group is unschedulable (\""); name != message.npos)
    return std::string{message.substr(name, message.find("\")", name) + 2 - name)};
  if (!message.starts_with("0/") || message.find(opening) == message.npos)
    return std::string{message};
  message.remove_prefix(message.find(opening) + opening.size());
  message = message.substr(0, message.find(". "));
  message.remove_suffix(message.ends_with('.') ? 1 : 0);
  std::vector<std::string_view> reasons;
  while (!message.empty()) {
    auto reason = message.substr(0, message.find(", "));
    message.remove_prefix(std::min(message.size(), reason.size() + 2));
    if (const auto digits = reason.find_first_not_of("0123456789");
        digits != reason.npos && reason[digits] == ' ')
      reason.remove_prefix(digits + 1);
    reasons.push_back(reason);
  }
  std::ranges::sort(reasons);
  return fmt::to_string(fmt::join(reasons, ", "));
}

} // namespace usher::explain
