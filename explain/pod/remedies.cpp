#include "usher/explain/pod/remedies.hpp"

#include "usher/explain/pod/inspection.hpp"
#include "usher/model/words.hpp"
#include "usher/plugins/rivals.hpp"
#include "usher/plugins/runtime/filter_on_node.hpp"
#include "usher/plugins/runtime/guard.hpp"

#include <set>

namespace usher::explain {

namespace {

using plugins::edit;

constexpr std::size_t most_remedies = 3;
constexpr std::size_t most_nodes_tried = 12;
/// One change may bring up another obstacle, as when a wider selector adds a zone to spread over.
constexpr int most_rounds = 4;
constexpr auto new_node_name = "the new node"; // No real one has such a name.

struct remedy_candidate {
  std::vector<edit> edits;
  std::string node;

  double cost() const {
    double sum = 0;
    for (const auto& each : edits)
      sum += each.cost;
    return sum;
  }

  bool has(const edit& wanted) const { return std::ranges::count(edits, wanted.text, &edit::text) > 0; }

  /// They say what sort of changes it has.
  std::multiset<std::string> verbs() const {
    std::multiset<std::string> found;
    for (const auto& each : edits)
      found.insert(each.text.substr(0, each.text.find(' ')));
    return found;
  }
};

class search {
public:
  search(const explanation& pending, sandbox& cluster, redactor& words)
    : pending_(pending), profile_(*pending.profile), box_(cluster), words_(words) {}

  void try_on(const cause& group) {
    const auto& node = group.nodes.front();
    auto in_the_way = pending_.general;
    in_the_way.insert(in_the_way.end(), group.obstacles.begin(), group.obstacles.end());
    for (const bool prefers_pod : {true, false})
      complete({{}, node}, in_the_way, prefers_pod);
    if (remedy_candidate added{{new_node_like(node)}, new_node_name};
        pending_.asked.node.empty() && works(added))
      found_.push_back(std::move(added));
  }

  /// The cheapest, but none that is like a cheaper one, or is that and more.
  std::vector<remedy> best() {
    std::ranges::stable_sort(found_, {}, &remedy_candidate::cost);
    std::vector<std::multiset<std::string>> sorts;
    std::vector<remedy> result;
    for (const auto& each : found_) {
      const auto verbs = each.verbs();
      const auto is_covered = [&](const auto& earlier) { return std::ranges::includes(verbs, earlier); };
      if (result.size() == most_remedies || std::ranges::any_of(sorts, is_covered))
        continue;
      if (auto proven = prove(each)) {
        sorts.push_back(verbs);
        result.push_back(std::move(*proven));
      }
    }
    return result;
  }

private:
  std::string text_of(const edit& change) const {
    if (change.moved.empty())
      return change.text;
    std::set<std::string> nodes;
    for (const auto& [pod, node] : change.moved)
      nodes.insert(node);
    return "move " + words_.reader().listed(plugins::pods_by_name(change.moved), 2) + " off " +
           model::listed(std::vector(nodes.begin(), nodes.end()), 2);
  }

  edit new_node_like(const std::string& original) {
    return {"add a node like " + original, 2.5, [this, original](model::pod&, plugins::editable_cluster&) {
              box_.put_node_like(original, new_node_name);
            }};
  }

  /// Calls `judge` with the pod and the cluster as changed. If a plugin's edit throws, the result is empty.
  template <class Judge>
  std::invoke_result_t<Judge, model::pod_ptr, const plugins::node_table&> with(const remedy_candidate& tried,
                                                                               Judge judge) {
    const sandbox::experiment undone{box_};
    auto pod = std::make_shared<model::pod>(*pending_.attempt.pod);
    try {
      for (const auto& each : tried.edits)
        each.make(*pod, box_);
    } catch (const plugins::plugin_fault&) { // The guard has logged it.
      return {};
    }
    return judge(model::pod_ptr{std::move(pod)}, box_.nodes());
  }

  bool works(const remedy_candidate& tried) {
    return with(tried, [&](const model::pod_ptr& pod, const plugins::node_table& nodes) {
      const auto attempt = prepare_to_filter(profile_, pod, nodes);
      const auto lets_in = [&](const auto& gate) {
        return gate->pre_enqueue(*pod, nodes.objects()).passed();
      };
      return std::ranges::all_of(profile_.pre_enqueue, lets_in) &&
             filter_on_node(profile_, attempt, nodes, *nodes.find(tried.node)).verdict.passed();
    });
  }

  void complete(remedy_candidate tried, plugins::obstacles in_the_way, bool prefers_pod) {
    for (int round = 0; round < most_rounds; ++round) {
      const auto before = tried.edits.size();
      // Pods are moved for one obstacle a round, and for room last: those that go for another rule make some.
      bool moves_pods = false;
      for (auto each = in_the_way.rbegin(); each != in_the_way.rend(); ++each) {
        const auto way = std::ranges::min_element(each->ways, {}, [&](const edit& one) {
          return std::tuple{!one.make, one.is_to_pod != prefers_pod, one.cost};
        });
        if (way != each->ways.end() && way->make && !tried.has(*way) &&
            !(way->moves_pods && std::exchange(moves_pods, true)))
          tried.edits.insert(tried.edits.begin() + static_cast<std::ptrdiff_t>(before), *way);
      }
      if (tried.edits.size() == before)
        return;
      if (works(tried)) {
        keep(std::move(tried));
        return;
      }
      in_the_way = with(tried, [&](const model::pod_ptr& pod, const plugins::node_table& nodes) {
        inspection again{profile_, pod, nodes, words_};
        return again.general().empty() ? again.on(*nodes.find(tried.node)) : again.general();
      });
    }
  }

  /// Without the changes that it can do without.
  void keep(remedy_candidate working) {
    for (auto position = working.edits.size(); position-- > 0 && working.edits.size() > 1;) {
      auto shorter = working;
      shorter.edits.erase(shorter.edits.begin() + static_cast<std::ptrdiff_t>(position));
      if (works(shorter))
        working = std::move(shorter);
    }
    found_.push_back(std::move(working));
  }

  /// A whole decision, on every node.
  std::optional<remedy> prove(const remedy_candidate& chosen) {
    return with(
      chosen, [&](const model::pod_ptr& pod, const plugins::node_table& nodes) -> std::optional<remedy> {
        const auto decided = plain_loop(profile_, pending_.attempt_for(pod, nodes), nodes);
        const auto* winner = std::get_if<plugins::candidate>(&decided.outcome);
        if (winner == nullptr)
          return std::nullopt;
        remedy result{{}, winner->node == new_node_name ? "" : winner->node, decided.feasible.size()};
        for (const auto& each : chosen.edits)
          result.changes.push_back(text_of(each));
        return result;
      });
  }

  const explanation& pending_;
  const plugins::profile& profile_;
  sandbox& box_;
  redactor& words_;
  std::vector<remedy_candidate> found_;
};

} // namespace

std::vector<remedy> find_remedies(const explanation& pending, sandbox& cluster, redactor& words) {
  std::vector<const cause*> nearest;
  for (const auto& each : pending.causes)
    if (!each.is_by_extenders)
      nearest.push_back(&each);
  std::ranges::stable_sort(nearest, {}, [](const cause* each) { return each->obstacles.size(); });
  nearest.resize(std::min(nearest.size(), most_nodes_tried));
  search tries{pending, cluster, words};
  for (const auto* each : nearest)
    tries.try_on(*each);
  return tries.best();
}

} // namespace usher::explain
