#include "usher/plugins/framework/audience.hpp"

#include "usher/model/words.hpp"

#include <fmt/core.h>

namespace usher::plugins {

std::string audience::listed(std::span<const model::pod_ptr> pods, std::size_t most,
                             std::size_t unseen) const {
  std::vector<std::string> parts;
  std::size_t more = 0;
  for (const auto& each : pods) {
    if (!sees(each->namespace_name))
      ++unseen;
    else if (parts.size() < most)
      parts.push_back(each->full_name());
    else
      ++more;
  }
  if (more > 0)
    parts.push_back(fmt::format("{} more", more));
  if (unseen > 0)
    parts.push_back(unseen == 1 ? "a pod of another namespace"
                                : fmt::format("{} pods of other namespaces", unseen));
  return model::listed(parts, parts.size());
}

} // namespace usher::plugins
