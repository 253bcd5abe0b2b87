#include "usher/explain/remedies/remedy_search.hpp"

#include "usher/explain/remedies/node_models.hpp"
#include "usher/model/taint_meaning.hpp"

namespace usher::explain {

namespace {

using plugins::edit;

constexpr std::size_t most_groups_tried = 12;
constexpr std::size_t most_groups_copied = 3;
/// One change may bring up another obstacle, as when a wider selector adds a zone to spread over.
constexpr int most_rounds = 4;
/// Further tries, times the number of nodes that each has to look at.
constexpr std::size_t work_for_further_tries = 100'000;
constexpr std::size_t fewest_further_tries = 20, most_further_tries = 1000;
/// It lets other branches have their turn while one keeps failing.
constexpr double cost_of_failure = 0.05;

std::multiset<std::string> verbs_of(const proposal& tried) {
  std::multiset<std::string> found;
  for (const auto& each : tried.edits)
    found.insert(each.text.substr(0, each.text.find(' ')));
  return found;
}

bool is_covered(const proposal& tried, const std::vector<priced_remedy>& found) {
  const auto verbs = verbs_of(tried);
  return std::ranges::any_of(
    found, [&](const auto& earlier) { return std::ranges::includes(verbs, earlier.verbs); });
}

/// The same for proposals that do the same, whichever node they are meant for.
std::string identity_of(const proposal& tried) {
  std::string text;
  for (const auto& each : tried.edits)
    text += each.text + '\n';
  for (const auto& [pod, node] : tried.moved())
    text += pod->uid + '\n';
  return text;
}

bool has_way_for_pod(const plugins::obstacles& found) {
  return std::ranges::any_of(
    found, [](const auto& each) { return std::ranges::any_of(each.ways, &edit::is_to_pod); });
}

std::optional<priced_remedy> priced(std::optional<remedy> proven, const proposal& tried) {
  return proven ? std::optional{priced_remedy{std::move(*proven), tried.cost(), verbs_of(tried)}}
                : std::nullopt;
}

} // namespace

remedy_search::remedy_search(const explanation& pending, const container_requests& containers,
                             std::vector<edit> given, remedy_prover& prover,
                             const plugins::node_table& cluster)
  : pending_(pending), containers_(containers), given_(std::move(given)), prover_(prover), cluster_(cluster),
    steps_left_(std::clamp(work_for_further_tries / (cluster.node_count() + 1), fewest_further_tries,
                           most_further_tries)) {}

bool remedy_search::take_step() {
  if (steps_left_ == 0)
    return false;
  --steps_left_;
  return true;
}

std::optional<priced_remedy> remedy_search::as_given() {
  const proposal all{given_, pending_.asked.node};
  if (!prover_.lets_pod_fit(all))
    return std::nullopt;
  const auto least = without_needless_edits(all);
  return priced(prover_.prove(least).proven, least);
}

std::optional<priced_remedy> remedy_search::with_new_node() {
  if (!pending_.asked.node.empty())
    return std::nullopt;
  for (const auto& each : models_for_new_node(pending_, cluster_)) {
    proposal tried{given_, new_node_name};
    tried.edits.push_back(prover_.node_like(each));
    if (!prover_.lets_pod_fit(tried))
      continue;
    tried = without_needless_edits(std::move(tried));
    if (auto found = priced(prover_.prove(tried).proven, tried); found || !take_step())
      return found;
  }
  return std::nullopt;
}

/// Those that the pod asks for come first. A pod with a node of its own has only that.
std::vector<const cause*> remedy_search::nearest_groups() const {
  const bool has_own_node = !own_node_of(*pending_.attempt.pod).empty();
  std::vector<const cause*> nearest;
  for (const auto& each : pending_.causes)
    if (!each.is_by_extenders &&
        (!has_own_node || std::ranges::count(each.nodes, own_node_of(*pending_.attempt.pod)) > 0))
      nearest.push_back(&each);
  std::ranges::stable_sort(nearest, {}, [](const cause* each) {
    return std::pair{each->match != node_match::selected_and_tolerated, each->obstacles.size()};
  });
  return nearest;
}

void remedy_search::add_cheapest(std::vector<priced_remedy>& found, std::size_t most) {
  const auto groups = nearest_groups();
  const auto enough = found.size();
  // Further groups are tried only if the nearest have nothing to offer.
  for (std::size_t next = 0; next < groups.size() && found.size() == enough && found.size() < most;) {
    for (const auto end = std::min(groups.size(), next + most_groups_tried); next < end; ++next)
      for (const auto prefers : {preference::change_pod, preference::change_cluster})
        if (next < most_groups_tried || take_step())
          open({groups[next], prefers});
    while (!open_.empty() && found.size() < most) {
      auto cheapest = std::move(open_.extract(open_.begin()).mapped());
      const auto& tried = cheapest.proposed;
      if (is_covered(tried, found) || (cheapest.failures > 0 && !take_step()))
        continue;
      const auto result =
        refuted_.contains(identity_of(tried)) ? remedy_prover::finding{} : prover_.prove(tried);
      if (auto proven = priced(result.proven, tried))
        found.push_back(std::move(*proven));
      else
        open_after(std::move(cheapest), result.homeless);
    }
  }
}

void remedy_search::add_with_new_node(std::vector<priced_remedy>& found, std::size_t most) {
  if (!pending_.asked.node.empty() || !own_node_of(*pending_.attempt.pod).empty())
    return;
  const auto groups = nearest_groups();
  for (std::size_t i = 0; i < std::min(groups.size(), most_groups_copied) && found.size() < most; ++i) {
    if (std::ranges::all_of(pending_.general, [](const auto& each) { return each.ways.empty(); }) &&
        !has_way_for_pod(groups[i]->obstacles))
      continue;
    proposal start{given_, new_node_name};
    start.edits.push_back(prover_.node_like(groups[i]->nodes.front()));
    const auto tried = complete(start, prover_.obstacles_after(start), {});
    if (tried && !is_covered(*tried, found))
      if (auto proven = priced(prover_.prove(*tried).proven, *tried))
        found.push_back(std::move(*proven));
  }
}

/// Goes on to the group's next node until there is a proposal. With pods `spared` it stays on its node.
void remedy_search::open(branch next) {
  for (; next.position <= next.group->runners_up.size(); ++next.position) {
    if (propose(next)) {
      const auto cost = next.proposed.cost() + cost_of_failure * static_cast<double>(next.failures);
      open_.emplace(cost, std::move(next));
      return;
    }
    if (!next.spared.empty())
      return;
  }
}

/// Any other set of pods that makes room lacks one of those that have failed.
void remedy_search::open_after(branch failed, const model::pod_ptr& homeless) {
  refuted_.insert(identity_of(failed.proposed));
  ++failed.failures;
  const auto moved = failed.proposed.moved();
  if (!homeless) // Each of those has cost a whole decision.
    steps_left_ -= std::min(steps_left_, moved.size());
  else
    prover_.movable().rule_out(*homeless);
  for (const auto& [pod, node] : moved) {
    if (homeless && pod != homeless)
      continue;
    auto sparing = failed;
    if (sparing.spared.insert(pod->uid).second)
      open(std::move(sparing));
  }
  if (failed.spared.empty()) {
    ++failed.position;
    open(std::move(failed));
  }
}

bool remedy_search::propose(branch& on) {
  const auto* runner_up = on.position > 0 ? &on.group->runners_up[on.position - 1] : nullptr;
  const auto& node = runner_up != nullptr ? runner_up->node : on.group->nodes.front();
  const auto& own_obstacles = runner_up != nullptr ? runner_up->obstacles : on.group->obstacles;
  const auto own_node = own_node_of(*pending_.attempt.pod);
  const bool is_further = on.position > 0 || on.failures > 0;
  if ((is_further && steps_left_ == 0) || is_going_away(*cluster_.find(node)->node) ||
      (!own_node.empty() && node != own_node) || !visited_.emplace(node, on.prefers, on.spared).second)
    return false;
  const auto has_no_way = [](const plugins::obstacle& each) { return each.ways.empty() && !each.shortfall; };
  if (is_further && std::ranges::any_of(own_obstacles, has_no_way))
    return false;
  auto in_the_way = pending_.general;
  in_the_way.insert(in_the_way.end(), own_obstacles.begin(), own_obstacles.end());
  auto completed = complete({given_, node}, std::move(in_the_way), on);
  if (!completed || refuted_.contains(identity_of(*completed)))
    return false;
  on.proposed = std::move(*completed);
  return true;
}

std::optional<proposal> remedy_search::complete(proposal tried, plugins::obstacles in_the_way,
                                                const branch& on) {
  for (int round = 0; round < most_rounds; ++round) {
    if (!add_edits(tried, in_the_way, on) || refuted_.contains(identity_of(tried)))
      return std::nullopt;
    if (prover_.lets_pod_fit(tried))
      return without_needless_edits(std::move(tried));
    if ((on.position > 0 || on.failures > 0) && !take_step())
      return std::nullopt;
    in_the_way = prover_.obstacles_after(tried);
  }
  return std::nullopt;
}

/// Null if there is none. A change to the pod does not stand in for pods that may not be moved: another
/// branch has that change, and this one does better to look elsewhere.
const edit* remedy_search::choose_way(const plugins::obstacle& about, const proposal& tried,
                                      preference prefers) {
  const bool prefers_pod = prefers == preference::change_pod;
  const auto way = std::ranges::min_element(about.ways, {}, [&](const edit& one) {
    return std::tuple{!one.make && !one.moves_pods, one.is_to_pod != prefers_pod, one.cost};
  });
  if (way == about.ways.end() || !way->make)
    return nullptr;
  auto leaving = tried.moved();
  leaving.insert(leaving.end(), way->moved.begin(), way->moved.end());
  return way->moved.empty() || prover_.movable().may_move(leaving) ? &*way : nullptr;
}

/// False if it adds nothing, or if nothing can be done about a lack of room or about pods that are in the
/// way.
bool remedy_search::add_edits(proposal& tried, const plugins::obstacles& in_the_way, const branch& on) {
  const auto before = tried.edits.size();
  const bool is_new_node = tried.node == new_node_name;
  std::vector<plugins::shortfall> lacking;
  plugins::pod_places making_room;
  for (const auto& each : in_the_way) {
    if (each.shortfall) {
      auto smaller =
        on.prefers == preference::change_pod ? containers_.smaller_by(*each.shortfall) : std::nullopt;
      if (smaller)
        tried.edits.push_back(std::move(*smaller));
      else
        lacking.push_back(*each.shortfall);
      continue;
    }
    const auto* way = choose_way(each, tried, on.prefers);
    if (way == nullptr && std::ranges::any_of(each.ways, &edit::moves_pods))
      return false;
    // What is done to a node that is yet to come cannot be said.
    if (way == nullptr ||
        (is_new_node && (way->moves_pods || way->text.find(new_node_name) != std::string::npos)))
      continue;
    if (way->moves_pods || std::ranges::count(tried.edits, way->text, &edit::text) == 0)
      tried.edits.push_back(*way);
    std::ranges::copy_if(way->moved, std::back_inserter(making_room),
                         [&](const auto& one) { return one.second == tried.node; });
  }
  // The pods that go for another rule make some room, and the next round says what is still lacking.
  if (!lacking.empty() && making_room.empty()) {
    auto pods = is_new_node ? plugins::pod_places{}
                            : prover_.movable().to_free(tried.node, lacking, tried.moved(), on.spared);
    if (pods.empty())
      return false;
    tried.edits.push_back(edit::moving(std::move(pods)));
  }
  return tried.edits.size() > before;
}

proposal remedy_search::without_needless_edits(proposal working) {
  for (auto position = working.edits.size(); position-- > 0 && working.edits.size() > 1;) {
    auto shorter = working;
    shorter.edits.erase(shorter.edits.begin() + static_cast<std::ptrdiff_t>(position));
    if (prover_.lets_pod_fit(shorter))
      working = std::move(shorter);
  }
  return working;
}

} // namespace usher::explain
