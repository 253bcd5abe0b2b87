#include "usher/explain/pod/unasked_extenders.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/extenders/protocol.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::explain {

std::optional<std::string> note_on_unasked(const plugins::extender_config& extender,
                                           std::span<const model::pod_ptr> pods) {
  std::vector<model::pod_ptr> concerned;
  std::ranges::copy_if(pods, std::back_inserter(concerned), [&](const model::pod_ptr& each) {
    return plugins::extender_protocol::concerns(extender, *each);
  });
  if (concerned.empty() || !extender.sees_pods())
    return std::nullopt;
  std::vector<std::string> missing;
  if (!extender.filter_verb.empty())
    missing.emplace_back("filter");
  if (!extender.prioritize_verb.empty())
    missing.emplace_back("scores");
  if (!extender.preempt_verb.empty())
    missing.emplace_back("choice of victims");
  return fmt::format(
    "The extender {} was not asked about {}, so this leaves out its {}. Some set devices aside "
    "when asked; --call-extenders accepts that.",
    extender.url_prefix,
    concerned.size() == 1 ? concerned.front()->full_name() : model::counted(concerned.size(), "pod"),
    model::listed(missing, missing.size()));
}

} // namespace usher::explain
