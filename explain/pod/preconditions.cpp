#include "usher/explain/pod/preconditions.hpp"

#include "usher/explain/causes/inspection.hpp"
#include "usher/explain/remedies/spelling.hpp"
#include "usher/model/formats/field.hpp"

#include <fmt/core.h>

namespace usher::explain {

namespace {

/// Empty if no name is close, or is a part of the typed one, or has that as a part.
std::string meant_profile(std::string_view typed, const plugins::profile_set& profiles) {
  known_words names;
  for (const auto& each : profiles.all)
    names.insert(each.scheduler_name);
  if (const auto guesses = likely_meant(typed, names); !guesses.empty())
    return std::string{guesses.front()};
  const auto found = std::ranges::find_if(
    names, [&](std::string_view each) { return each.starts_with(typed) || typed.starts_with(each); });
  return found != names.end() ? std::string{*found} : "";
}

const std::string& default_profile(const plugins::profile_set& profiles) {
  const auto* usual = profiles.of(model::pod{});
  return (usual != nullptr ? *usual : profiles.all.front()).scheduler_name;
}

} // namespace

preconditions::preconditions(const request& asked, const model::pod_ptr& pod,
                             const plugins::profile_set& profiles)
  : pod_(pod) {
  if (const auto& why = asked.refusal) {
    obstacles_.push_back(
      {.kind = "refusal", .detail = why->message, .reason = why->message, .plugin = why->plugin});
    ways_to_create_ = why->remedies;
  }
  if (profiles.of(*pod) != nullptr)
    return;
  const auto guess = meant_profile(pod->spec.scheduler_name, profiles);
  auto renamed = std::make_shared<model::pod>(*pod);
  renamed->spec.scheduler_name = guess.empty() ? default_profile(profiles) : guess;
  obstacles_.push_back(
    {.kind = "schedulerName",
     .detail =
       fmt::format("no profile here has the schedulerName {}{} If its scheduler has such a profile, give "
                   "that configuration with --config",
                   model::quoted(pod->spec.scheduler_name),
                   guess.empty() ? "." : "; did you mean " + model::quoted(guess) + '?'),
     .reason = why_not_queued(profiles, *pod, {}).value_or(""),
     .plugin = "schedulerName"});
  renaming_ = "set the pod's schedulerName to " + renamed->spec.scheduler_name;
  pod_ = std::move(renamed);
}

void preconditions::put_first(explanation& judged) const {
  auto rest = judged.fits() ? std::vector<remedy>{{{}, judged.node, judged.ranking.feasible.size()}}
                            : std::move(judged.remedies);
  if (!renaming_.empty())
    for (auto& each : rest)
      each.changes.insert(each.changes.begin(), renaming_);
  judged.node.clear();
  judged.failure = {.message = obstacles_.front().reason};
  judged.remedies.clear();
  if (!judged.asked.refusal) {
    judged.remedies = std::move(rest);
    return;
  }
  if (rest.empty())
    rest.emplace_back(); // It is then created, and no more.
  const auto add = [&](const std::string& way, remedy then) {
    then.changes.insert(then.changes.begin(), way);
    judged.remedies.push_back(std::move(then));
  };
  for (const auto& way : ways_to_create_)
    add(way, rest.front());
  for (std::size_t i = 1; i < rest.size() && !ways_to_create_.empty(); ++i)
    add(ways_to_create_.front(), rest[i]);
}

} // namespace usher::explain
