#include "usher/scheduling/gangs/gang_failure.hpp"

#include "usher/plugins/preemption/default_preemption.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::scheduling {
namespace {

using ending = gang_outcome::ending;

/// A count changes as other pods come and go, and then costs a write for each member that gives it.
constexpr std::size_t most_members_with_counts = 64;

std::string headline_of(const plugins::gang& who, const gang_outcome& result) {
  return fmt::format("pod group is {} ({})",
                     result.how == ending::unplaced ? "unschedulable" : "waiting for preemption to complete",
                     model::quoted(who.group->key.name));
}

std::string reason_of(const plugins::gang& who, const unassigned_member& member, const gang_outcome& result) {
  constexpr std::string_view start = " preemption: ";
  auto text = member.why.message;
  plugins::remove_victim_announcement(text);
  if (result.how == ending::unplaced && !member.why.victims.empty())
    text += fmt::format("{}it would not make the whole pod group fit.", start);
  if (const auto at = text.find(start);
      at != text.npos && who.group->as<model::pod_group>().is_beta_or_later())
    text.insert(at, " pod group");
  return text;
}

/// For a gang that preempts, or waits for its victims.
std::string preemption_ending_of(const plugins::gang& who, const gang_outcome& result) {
  if (!who.group->as<model::pod_group>().is_beta_or_later())
    return {};
  std::size_t victims = 0;
  for (const auto& each : result.members.assigned)
    victims += each.victims.size();
  return victims == 0
           ? ", pod group preemption: ongoing preemption on nominated nodes"
           : fmt::format(", pod group preemption: found a placement for podgroup, preempting {} victims",
                         victims);
}

} // namespace

std::string ordinal(std::size_t number) {
  constexpr auto words = std::to_array<const char*>(
    {"first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"});
  if (number >= 1 && number <= words.size())
    return words[number - 1];
  const auto last = number / 10 % 10 == 1 ? 0 : number % 10;
  return fmt::format("{}{}", number, last == 1 ? "st" : last == 2 ? "nd" : last == 3 ? "rd" : "th");
}

std::string headcount_of(const plugins::gang& who, const gang_outcome& result) {
  const auto fitting = who.counted() + result.members.assigned.size();
  const auto is_short = std::cmp_less(fitting, who.terms().minimum);
  auto text =
    fmt::format("{} of {} fit", fitting, is_short ? who.terms().minimum : who.counted() + who.pending.size());
  if (!result.within.domain.key.empty())
    text += " in " + plugins::domain_text(result.within.domain, result.within.paths);
  if (result.domains > 1)
    text += fmt::format(", the best of {} domains", result.domains);
  if (!who.placed.empty())
    text += fmt::format(", with {} placed already", who.placed.size());
  if (who.succeeded > 0)
    text += fmt::format("{} {} succeeded", who.placed.empty() ? ", with" : " and", who.succeeded);
  return text;
}

std::string summary_of(const plugins::gang& who, const gang_outcome& result) {
  const auto& assigned = result.members.assigned;
  const auto& others = result.members.others;
  if (!result.error.empty())
    return result.error;
  if (result.how != ending::unplaced)
    return headline_of(who, result) + preemption_ending_of(who, result);
  if (!result.resource_gap.empty())
    return fmt::format("{}: resource gap: its minResources need {} more than is free",
                       headline_of(who, result), result.resource_gap);
  return fmt::format("{}: {}; the {}, {}, does not: {}", headline_of(who, result), headcount_of(who, result),
                     ordinal(who.counted() + assigned.size() + 1), others.front().attempt->pod->name,
                     reason_of(who, others.front(), result));
}

std::vector<member_failure> failures_of(const gang_setting& setting, const gang_outcome& result) {
  const auto& who = setting.who;
  std::unordered_map<std::string_view, const member_assignment*> assigned;
  std::unordered_map<std::string_view, const unassigned_member*> others;
  for (const auto& each : result.members.assigned)
    assigned[each.chosen.pod().uid] = &each;
  for (const auto& each : result.members.others)
    others[each.attempt->pod->uid] = &each;
  const auto summary = summary_of(who, result);
  const auto notes = setting.in.notes({.lacks_room = true, .has_resources = result.has_resources});
  const bool gives_counts =
    result.how == ending::unplaced && result.error.empty() && result.resource_gap.empty();

  std::vector<member_failure> all;
  for (const auto& pod : who.pending) {
    auto& [member, why, own_notes] =
      all.emplace_back(member_failure{pod, setting.in.refusal(summary), notes});
    why.is_error = !result.error.empty();
    if (const auto found = result.blockers.find(pod->uid); found != result.blockers.end()) {
      why.rejected_by.add(found->second.blockers);
      if (result.how == ending::unplaced)
        why.effects = found->second.post_filter_effects;
      std::ranges::copy(found->second.notes.entries, std::back_inserter(own_notes.entries));
    }
    if (const auto own = assigned.find(pod->uid); own != assigned.end() && result.how != ending::unplaced) {
      why.nominated_node = own->second->chosen.node;
      why.victims = own->second->victims;
    }
    const auto own = others.find(pod->uid);
    if (own != others.end() && gives_counts) {
      why.is_error = own->second->why.is_error;
      why.message = fmt::format("{}{} {}: {}.", reason_of(who, *own->second, result), why.is_error ? ";" : "",
                                headline_of(who, result), headcount_of(who, result));
    }
    if (gives_counts && !why.is_error && all.size() > most_members_with_counts)
      why.message = fmt::format("{}: see the pod {}", headline_of(who, result), who.pending.front()->name);
  }
  return all;
}

} // namespace usher::scheduling
