#include "usher/explain/remedies/remedies.hpp"

#include "usher/explain/causes/causes.hpp"
#include "usher/explain/remedies/corrections.hpp"
#include "usher/explain/remedies/remedy_search.hpp"

namespace usher::explain {

namespace {

constexpr std::size_t most_remedies = 3;

model::pod_ptr with_corrections(const model::pod& pod, const corrections& guessed, sandbox& cluster) {
  auto changed = std::make_shared<model::pod>(pod);
  for (const auto& each : guessed.edits)
    each.make(*changed, cluster);
  return changed;
}

/// The cheapest remedy that starts with the corrections, and then one that adds a node if it `needs_node`.
std::vector<priced_remedy> correcting(const explanation& pending, const model::pod_ptr& corrected,
                                      const corrections& guessed, bool needs_node, remedy_prover& prover,
                                      sandbox& cluster, redactor& words) {
  explanation after{
    .asked = pending.asked, .profile = pending.profile, .attempt = {.pod = corrected}, .gang = pending.gang};
  remedy_search search{after, guessed.containers, guessed.edits, prover, cluster.nodes()};
  if (auto enough = search.as_given())
    return {std::move(*enough)};
  find_causes(after, cluster.nodes(), words);
  std::vector<priced_remedy> found;
  search.add_cheapest(found, 1);
  if (auto added = needs_node ? search.with_new_node() : std::nullopt)
    found.push_back(std::move(*added));
  std::erase_if(found, [](const priced_remedy& each) { return !each.verbs.contains("correct"); });
  return found;
}

} // namespace

void find_remedies(explanation& pending, const plugins::profile_set& profiles, sandbox& cluster,
                   redactor& words) {
  const auto& pod = *pending.attempt.pod;
  const auto guessed = guess_corrections(pending, cluster.nodes());
  std::ranges::copy(guessed.notes, std::back_inserter(pending.notes));
  const auto corrected = with_corrections(pod, guessed, cluster);
  remedy_prover prover{pending, profiles, cluster, words, {*corrected, cluster.nodes()}};
  const container_requests containers{pending.asked, pod};
  remedy_search search{pending, containers, {}, prover, cluster.nodes()};

  const auto added = search.with_new_node();
  auto found = guessed.edits.empty()
                 ? std::vector<priced_remedy>{}
                 : correcting(pending, corrected, guessed, !added, prover, cluster, words);
  const auto first_others = std::ssize(found);
  if (added)
    found.push_back(*added);
  search.add_cheapest(found, most_remedies);
  if (!added)
    search.add_with_new_node(found, most_remedies);
  std::ranges::stable_sort(found.begin() + first_others, found.end(), {}, &priced_remedy::cost);
  for (auto& each : found)
    pending.remedies.push_back(std::move(each.remedy));
}

} // namespace usher::explain
