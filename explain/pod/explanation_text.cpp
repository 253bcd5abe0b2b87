#include "usher/explain/pod/explanation_output.hpp"
#include "usher/explain/pod/line_text.hpp"
#include "usher/explain/pod/load_output.hpp"
#include "usher/explain/text/text_table.hpp"
#include "usher/model/base/printable.hpp"
#include "usher/model/words.hpp"
#include "usher/scheduling/gangs/gang_failure.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

namespace usher::explain {

namespace {

constexpr std::size_t most_top_nodes = 5;
constexpr std::size_t lines_for_causes = 18;
constexpr std::size_t lines_for_selected_nodes = 40;
constexpr std::size_t lines_for_one_sentence = 8; ///< For one that is of no use if it is cut.
constexpr std::size_t lines_beside_points = 8;

std::size_t lines_in(std::string_view text) {
  return std::ranges::count(text, '\n');
}

class writer {
public:
  writer(const explanation& what, bool is_wide) : what_(what), is_wide_(is_wide) {}

  std::string text() {
    headline();
    if (what_.gang)
      gang(*what_.gang);
    if (what_.queue)
      say_whole("", queue_text(*what_.queue));
    if (!what_.node.empty() && (what_.asked.node.empty() || what_.fits()))
      points();
    if (what_.load)
      loads(*what_.load);
    causes();
    if (what_.is_held_by_gang)
      gang_preemption(*what_.gang);
    else if (what_.node.empty())
      preemption();
    remedies();
    if (!what_.notes.empty())
      out_ += '\n';
    for (const auto& each : what_.notes)
      say("", each);
    return std::move(out_);
  }

private:
  std::size_t unless_wide(std::size_t limit) const { return is_wide_ ? SIZE_MAX : limit; }
  std::string lines(std::string_view lead, std::string_view text) const {
    return paragraph(lead, text, unless_wide(3));
  }
  void say(std::string_view lead, std::string_view text) { out_ += lines(lead, text); }

  void say_whole(std::string_view lead, std::string_view text) {
    out_ += paragraph(lead, text, unless_wide(lines_for_one_sentence));
  }

  std::string victims(std::span<const model::pod_ptr> seen, std::size_t unseen) const {
    return plugins::audience{}.listed(seen, unless_wide(4), unseen);
  }

  /// Such as `ranks 3 of 5, 12 points behind n1`.
  std::string rank_of(const std::string& node) const {
    const auto& feasible = what_.ranking.feasible;
    const auto& own = feasible[*what_.position_of(node)];
    const auto above =
      std::ranges::count_if(feasible, [&](const auto& each) { return each.total > own.total; });
    if (node == what_.node)
      return "is the first choice";
    if (what_.node == what_.attempt.pod->nominated_node)
      return fmt::format("fits, but the pod is nominated to {}", what_.node);
    if (above == 0)
      return fmt::format("ties with {}, which comes first in turn", what_.node);
    return fmt::format("ranks {} of {}, {} behind {}", above + 1, feasible.size(),
                       model::counted(feasible.front().total - own.total, "point"), what_.node);
  }

  void headline() {
    const auto name = what_.asked.pod->full_name();
    const auto& bound_to = what_.asked.pod->node_name;
    const auto& message = what_.failure.message;
    const auto tally = fmt::format("{}/{} nodes are available", what_.ranking.feasible.size(),
                                   what_.ranking.feasible.size() + what_.ranking.rejected.size());
    if (what_.asked.refusal)
      say_whole("", fmt::format("{} is not created: {}{}", name, message, message.ends_with('.') ? "" : "."));
    else if (!bound_to.empty())
      say("", fmt::format("{} is on {}. If it were scheduled again now, that node {}. {}.", name, bound_to,
                          !what_.node.empty() && what_.position_of(bound_to) ? rank_of(bound_to)
                                                                             : "would not fit",
                          tally));
    else if (!what_.node.empty())
      say("", fmt::format("{} goes to {}{}. {}.", name, what_.node,
                          what_.node == what_.attempt.pod->nominated_node ? ", to which it is nominated" : "",
                          tally));
    else if (what_.is_held_by_gang && (!what_.gang->victims.empty() || what_.gang->unseen_victims > 0))
      say("", fmt::format("{} fits only by preemption, with its gang.", name));
    else if (what_.preempts())
      say("", fmt::format("{} goes to {} after preemption. Until then {}.", name,
                          *what_.failure.nominated_node, tally));
    else if (what_.gang && what_.gang->is_stuck)
      say("", fmt::format("{} stays pending with its gang.", name));
    else
      say("", fmt::format("{} stays pending: {}.", name, message.starts_with(tally) ? tally : message));
    if (!what_.asked.node.empty() && what_.fits())
      say("", fmt::format("{} {}.", what_.asked.node, rank_of(what_.asked.node)));
  }

  /// `lacks cpu` if that is all that is wrong on the nodes that come closest.
  std::string trouble() const {
    constexpr std::string_view lack = "Insufficient ";
    const auto closest =
      std::ranges::min_element(what_.causes, {}, [](const cause& each) { return each.obstacles.size(); });
    if (closest == what_.causes.end() || closest->obstacles.empty() || !what_.general.empty())
      return "does not";
    std::set<std::string> resources;
    for (const auto& each : closest->obstacles) {
      if (!each.reason.starts_with(lack))
        return "does not";
      resources.insert(each.reason.substr(lack.size()));
    }
    return "lacks " + model::listed(std::vector(resources.begin(), resources.end()), SIZE_MAX);
  }

  void gang(const gang_explanation& story) {
    if (story.minimum == 0)
      return;
    auto text = fmt::format("The gang {} needs {}", story.name, model::counted(story.minimum, "pod"));
    if (story.is_stuck)
      text += fmt::format(": {}; the {}, {}, {}.", story.headcount,
                          scheduling::ordinal(story.placed + story.assigned.size() + 1), story.subject->name,
                          trouble());
    else if (!story.headcount.empty())
      text +=
        fmt::format(": {}{}.", story.headcount,
                    what_.failure.message.starts_with("pod group is waiting") ? " after preemption" : "");
    else
      text += fmt::format(", and has {} placed{} and {} pending.", story.placed,
                          story.within.domain.key.empty()
                            ? ""
                            : " in " + plugins::domain_text(story.within.domain, story.within.paths),
                          story.pending);
    say("", text);
    if (const auto line = line_text(story); !line.empty())
      say("", line);
    if (!is_wide_ || story.assigned.empty())
      return;
    text_table assigned{"ll"};
    for (const auto& [pod, node] : story.assigned)
      assigned.add({pod->name, node});
    out_ += '\n' + assigned.text("  ");
  }

  void gang_preemption(const gang_explanation& story) {
    if (!story.victims.empty() || story.unseen_victims > 0)
      out_ +=
        '\n' + lines("", "The gang would preempt " + victims(story.victims, story.unseen_victims) + '.');
    else if (story.is_stuck && !story.bar_to_preemption.empty())
      out_ += '\n' + lines("", "The gang does not preempt, as " + story.bar_to_preemption + '.');
    else if (story.is_stuck)
      out_ += '\n' + lines("", "Preemption would not make the whole minimum fit.");
  }

  std::vector<const plugins::candidate*> top_nodes() const {
    const auto& feasible = what_.ranking.feasible;
    std::set<std::size_t> positions;
    for (const auto& name : {what_.asked.node, what_.asked.pod->node_name, what_.node})
      if (const auto position = what_.position_of(name))
        positions.insert(*position);
    for (std::size_t i = 0;
         what_.asked.node.empty() && i < feasible.size() && positions.size() < most_top_nodes; ++i)
      positions.insert(i);
    std::vector<const plugins::candidate*> nodes;
    nodes.reserve(positions.size());
    for (const auto position : positions)
      nodes.push_back(&feasible[position]);
    return nodes;
  }

  /// A column for each node. Long names are listed above, and the columns get letters.
  void points() {
    const auto nodes = top_nodes();
    std::vector<std::string> head{"POINTS"}, totals{"total"};
    std::size_t width = 34;
    for (const auto* each : nodes)
      width += 2 + head.emplace_back(each->node).size();
    out_ += '\n';
    for (std::size_t i = 1; width > screen_width && i < head.size(); ++i) {
      const std::string letter(1, static_cast<char>('A' + i - 1));
      say("  " + letter + " is ", std::exchange(head[i], letter));
    }
    std::vector<std::vector<std::string>> rows;
    for (std::size_t column = 0; column < nodes.size(); ++column) {
      totals.push_back(std::to_string(nodes[column]->total));
      for (const auto& [plugin, amount] : what_.points_of(*nodes[column])) {
        auto row =
          std::ranges::find_if(rows, [&name = plugin](const auto& each) { return each.front() == name; });
        if (row == rows.end())
          (row = rows.emplace(row, nodes.size() + 1, "0"))->front() = plugin;
        (*row)[column + 1] = std::to_string(amount);
      }
    }
    text_table table{'l' + std::string(nodes.size(), 'r')};
    table.add(std::move(head));
    for (auto& row : rows)
      table.add(std::move(row));
    table.add(std::move(totals));
    out_ += table.text("  ");
    if (!is_wide_ || !what_.asked.node.empty())
      return;
    text_table all{"lr"};
    for (const auto& each : what_.ranking.feasible)
      all.add({each.node, model::counted(each.total, "point")});
    out_ += '\n' + all.text("  ");
  }

  /// Of the nodes whose points are shown, or with -o wide of all.
  void loads(const load_explanation& load) {
    std::vector<std::string> names;
    if (!what_.asked.node.empty())
      names = {what_.asked.node};
    else if (is_wide_)
      std::ranges::transform(load.nodes, std::back_inserter(names),
                             [](const auto& each) { return each.first; });
    else if (!what_.node.empty())
      std::ranges::transform(top_nodes(), std::back_inserter(names), &plugins::candidate::node);
    if (!names.empty())
      out_ += '\n' + load_text(load, names);
  }

  std::string rules_of(std::span<const plugins::obstacle> found, std::size_t most_lines) const {
    std::string text;
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (lines_in(text) >= most_lines)
        return text + fmt::format("  and {}\n", model::counted(found.size() - i, "more rule"));
      text += lines(fmt::format("  {:<18} ", found[i].plugin), found[i].detail);
    }
    return text;
  }

  std::string title_of(const cause& group) const {
    const auto& nodes = group.nodes;
    if (group.obstacles.empty())
      return fmt::format("Nothing else is in the way on {}.", model::listed(nodes, unless_wide(2)));
    if (nodes.size() == 1)
      return fmt::format("Not on {}:", nodes.front());
    if (is_wide_ || nodes.size() == 2)
      return fmt::format("Not on {}. The closest is {}:", model::listed(nodes, SIZE_MAX), nodes.front());
    return fmt::format("Not on {} nodes. The closest is {}:", nodes.size(), nodes.front());
  }

  void causes() {
    if (what_.general.empty() && what_.causes.empty())
      return;
    const auto room = unless_wide(what_.fits() ? lines_beside_points : lines_for_causes);
    const auto general =
      std::span{what_.general}.subspan(what_.asked.refusal ? 1 : 0); // The headline has that.
    auto text = general.empty() ? "" : "On any node:\n" + rules_of(general, room / 2);
    auto rest = std::span{what_.causes};
    for (; !rest.empty(); rest = rest.subspan(1)) {
      const auto& group = rest.front();
      const auto block = lines("", title_of(group)) + rules_of(group.obstacles, room);
      const auto most = is_asked_for(group) && !what_.fits() ? unless_wide(lines_for_selected_nodes) : room;
      if (rest.size() < what_.causes.size() && lines_in(text) + lines_in(block) > most)
        break;
      text += block;
    }
    if (!text.empty())
      out_ += '\n' + text;
    const auto asked_for = what_.fits() ? 0 : std::ranges::count_if(rest, is_asked_for);
    list_briefly(rest.first(asked_for));
    sum_up(rest.subspan(asked_for));
  }

  static bool is_asked_for(const cause& group) { return group.match == node_match::selected_and_tolerated; }

  /// With so many groups that the pod selects and tolerates, the later ones get their reasons and no numbers.
  void list_briefly(std::span<const cause> groups) {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const auto& group : groups)
      for (std::set<std::string> seen; const auto& each : group.obstacles)
        if (seen.insert(each.reason).second)
          std::ranges::copy(group.nodes, std::back_inserter(by_reason[each.reason]));
    for (const auto& [reason, nodes] : by_reason)
      say("", fmt::format("Nor on {}: {}.", model::listed(nodes, 2), reason));
  }

  /// The groups that there is no room for.
  void sum_up(std::span<const cause> rest) {
    std::map<std::string, std::size_t> by_plugin;
    std::size_t total = 0;
    for (const auto& group : rest) {
      total += group.nodes.size();
      for (std::set<std::string> seen; const auto& each : group.obstacles)
        by_plugin[each.plugin] += seen.insert(each.plugin).second ? group.nodes.size() : 0;
    }
    std::vector<std::string> parts;
    parts.reserve(by_plugin.size());
    for (const auto& [plugin, count] : by_plugin)
      parts.push_back(fmt::format("{} for {}", count, plugin));
    if (total > 0)
      say("", fmt::format("Nor on {}{}{}. See -o wide, or --node.", model::counted(total, "more node"),
                          parts.empty() ? "" : ": ", model::listed(parts, SIZE_MAX)));
  }

  void preemption() {
    const auto& why = what_.failure;
    const auto at = why.message.find("preemption: ");
    if (!what_.preempts() && at == why.message.npos)
      return;
    out_ += '\n';
    const auto is_elsewhere = [&](const model::pod_ptr& victim) {
      return !victim->node_name.empty() && victim->node_name != why.nominated_node;
    };
    if (std::ranges::any_of(why.victims, is_elsewhere))
      say("", fmt::format("To run on {} it would preempt {}, as a pod group is evicted whole.",
                          why.nominated_node.value_or(""), victims(why.victims, what_.unseen_victims)));
    else if (what_.preempts())
      say("", fmt::format("It would preempt {} on {}", victims(why.victims, what_.unseen_victims),
                          *why.nominated_node));
    else if (!what_.attempt.pod->spec.may_preempt)
      say("", "It does not preempt, as its preemptionPolicy is Never.");
    else if (why.message.find("terminating pod", at) != why.message.npos)
      say("", fmt::format("It waits for its victims to leave {}.", what_.attempt.pod->nominated_node));
    else if (why.message.find("preemption: 0/", at) == at)
      say("",
          what_.queue
            ? "Eviction would not help: what its queue may reclaim or preempt would not make any node fit."
            : "Preemption would not help: evicting pods of lower priority would not make any node fit.");
    else
      say("", why.message.substr(at));
  }

  void remedies() {
    if (what_.fits() || (what_.causes.empty() && what_.remedies.empty()) ||
        (what_.is_held_by_gang && !(what_.gang->is_stuck && what_.asked.node.empty())))
      return;
    const auto where = (what_.asked.node.empty() ? "" : " on " + what_.asked.node) +
                       (what_.preempts() ? " without preemption" : "");
    const bool is_only_created =
      what_.asked.refusal && !what_.remedies.empty() && what_.remedies.front().feasible == 0;
    out_ += '\n';
    if (what_.remedies.empty())
      say("", fmt::format("No small change was found that makes it fit{}.", where));
    else
      say("", fmt::format(
                "It would {} if you {}:", is_only_created ? "be created, and stay pending," : "fit" + where,
                what_.remedies.size() > 1 ? "did one of these" : "did this"));
    for (std::size_t number = 1; const auto& [changes, node, feasible, moved] : what_.remedies) {
      const auto result =
        feasible > 1 ? fmt::format("{} nodes fit, and it goes to {}", feasible, node) : "it goes to " + node;
      say_whole(fmt::format("  {}. ", number++), fmt::format("{}{}", fmt::join(changes, ", and "),
                                                             node.empty() ? "" : " (then " + result + ')'));
    }
  }

  const explanation& what_;
  bool is_wide_;
  std::string out_;
};

} // namespace

std::string to_text(const explanation& what, bool is_wide) {
  return writer{what, is_wide}.text();
}

} // namespace usher::explain
