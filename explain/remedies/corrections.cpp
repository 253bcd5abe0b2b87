#include "usher/explain/remedies/corrections.hpp"

#include "usher/explain/remedies/spelling.hpp"
#include "usher/model/platform.hpp"
#include "usher/model/words.hpp"

#include <fmt/core.h>

#include <map>

namespace usher::explain {

namespace {

using model::requirement;
using model::selector_operator;

constexpr double cost_of_correction = 0.1;

/// Every label that some node has.
class node_labels {
public:
  explicit node_labels(const plugins::node_table& cluster) {
    for (const auto& row : cluster.rows())
      if (row.node)
        for (const auto& [key, value] : row.node->labels)
          values_[key].insert(value);
    for (const auto& [key, values] : values_)
      keys_.insert(key);
  }

  /// Nothing if it needs no correction, or if there is no guess.
  std::optional<requirement> corrected(const requirement& typed) const {
    if (typed.op == selector_operator::not_in || typed.op == selector_operator::does_not_exist)
      return std::nullopt;
    for (const auto key : keys_.contains(typed.key) ? std::vector<std::string_view>{typed.key}
                                                    : likely_meant_name(typed.key, keys_)) {
      const auto& known = values_.at(key);
      requirement guess{std::string{key}, typed.op, typed.values};
      for (std::size_t i = 0; typed.op == selector_operator::in && i < guess.values.size(); ++i)
        if (const auto value = meant_value(guess.values[i], known);
            value && std::ranges::count(guess.values, *value) == 0)
          guess.values[i] = *value;
      const auto is_admitted = [&](std::string_view each) {
        const std::string value{each};
        return guess.admits(&value);
      };
      if (guess != typed && std::ranges::any_of(known, is_admitted))
        return guess;
    }
    return std::nullopt;
  }

private:
  /// `arm64` is close to `amd64`, and is no slip for it.
  static std::optional<std::string_view> meant_value(std::string_view typed, const known_words& known) {
    if (known.contains(typed))
      return std::nullopt;
    if (const auto name = model::platform_name(typed); !name.empty())
      return known.contains(name) ? std::optional{name} : std::nullopt;
    const auto guesses = likely_meant(typed, known);
    return guesses.size() == 1 ? std::optional{guesses.front()} : std::nullopt;
  }

  std::map<std::string_view, known_words> values_;
  known_words keys_;
};

void add_label_guess(corrections& into, const requirement& typed, const requirement& meant,
                     std::string_view source, std::function<void(model::pod&)> alter) {
  auto text = fmt::format("correct {} to {} in the pod's {}", to_text(typed), to_text(meant), source);
  if (std::ranges::count(into.edits, text, &plugins::edit::text) > 0)
    return;
  into.edits.push_back(plugins::edit::to_pod(std::move(text), cost_of_correction, std::move(alter)));
  into.notes.push_back(fmt::format("The pod's {} has {}, with a label that no node has. Did you mean {}?",
                                   source, to_text(typed), to_text(meant)));
}

void guess_labels(corrections& into, const model::pod& pod, const plugins::node_table& cluster) {
  const auto& terms = pod.spec.affinity.required.terms;
  if (pod.spec.node_selector.empty() && !terms)
    return;
  const node_labels known{cluster};
  for (const auto& pair : pod.spec.node_selector) {
    const requirement typed{pair.key, selector_operator::in, {pair.value}};
    const auto meant = known.corrected(typed);
    if (!meant || (meant->key != pair.key && find_label(pod.spec.node_selector, meant->key) != nullptr))
      continue;
    add_label_guess(into, typed, *meant, "nodeSelector",
                    [pair, fixed = model::label{meant->key, meant->values.front()}](model::pod& changed) {
                      std::ranges::replace(changed.spec.node_selector, pair, fixed);
                      std::ranges::sort(changed.spec.node_selector, {}, &model::label::key);
                    });
  }
  for (std::size_t i = 0; terms && i < terms->size(); ++i)
    for (const auto& typed : (*terms)[i].labels.requirements)
      if (const auto meant = known.corrected(typed))
        add_label_guess(into, typed, *meant, "node affinity", [typed, fixed = *meant](model::pod& changed) {
          if (auto& own = changed.spec.affinity.required.terms)
            own->edit([&](auto& all) {
              for (auto& term : all)
                std::ranges::replace(term.labels.requirements, typed, fixed);
            });
        });
}

void guess_resource_name(corrections& into, const std::string& typed, const plugins::node_table& cluster) {
  known_words known;
  for (const auto& row : cluster.rows())
    if (row.node)
      for (const auto& [name, amount] : row.node->allocatable.scalars)
        known.insert(name);
  const auto guesses = likely_meant_name(typed, known);
  if (known.contains(typed) || guesses.size() != 1)
    return;
  const std::string meant{guesses.front()};
  into.containers.rename(typed, meant);
  into.edits.push_back(plugins::edit::to_pod(fmt::format("correct the resource {} to {}", typed, meant),
                                             cost_of_correction, [typed, meant](model::pod& pod) {
                                               const auto amount = pod.spec.uses.request[typed];
                                               add_to_request(pod, typed, -amount);
                                               add_to_request(pod, meant, amount);
                                               for (auto& each : pod.spec.rare.edit().extended_requests)
                                                 if (each.resource == typed)
                                                   each.resource = meant;
                                             }));
  into.notes.push_back(fmt::format("No node has the resource {}. Did you mean {}?", typed, meant));
}

struct unit_slip {
  std::string typed, meant;
  std::int64_t amount = 0; ///< What is meant.
};

/// For an amount that is above `largest`, the most that any node has. 64 CPUs or 64Gi may be meant as they
/// stand, however small the nodes are.
std::optional<unit_slip> slip_in(std::string_view resource, std::int64_t amount, std::int64_t largest) {
  struct unit {
    std::int64_t size, smaller;
    std::string_view name, smaller_name;
    std::int64_t fewest;
  };
  constexpr std::int64_t mebi = 1 << 20, mega = 1'000'000;
  const auto units = resource == "cpu" ? std::vector<unit>{{1000, 1, "", "m", 50}}
                                       : std::vector<unit>{{mebi << 20, mebi << 10, "Ti", "Gi", 1},
                                                           {mebi << 10, mebi, "Gi", "Mi", 100},
                                                           {mega * mega, mega * 1000, "T", "G", 1},
                                                           {mega * 1000, mega, "G", "M", 100}};
  for (const auto& [size, smaller, name, smaller_name, fewest] : units) {
    const auto count = amount / size;
    const bool is_round = resource != "cpu" || count % 5 == 0 || (count >= 100 && amount / 4 >= largest);
    if (amount % size == 0 && count >= fewest && is_round && count * smaller <= largest)
      return unit_slip{fmt::format("{}{}", count, name), fmt::format("{}{}", count, smaller_name),
                       count * smaller};
  }
  return std::nullopt;
}

void guess_units(corrections& into, const std::string& resource, const plugins::node_table& cluster) {
  std::int64_t largest = 0;
  for (const auto& row : cluster.rows())
    largest = std::max(largest, row.node ? row.node->allocatable[resource] : 0);
  auto amounts = into.containers.amounts_of(resource);
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    const auto slip = amounts[i] > largest ? slip_in(resource, amounts[i], largest) : std::nullopt;
    if (!slip)
      continue;
    amounts[i] = slip->amount;
    parts.push_back(fmt::format("{}: {} to {}{}", resource, slip->typed, slip->meant,
                                into.containers.place_of(resource, i)));
    into.notes.push_back(
      fmt::format("No node has {}: {}. Did you mean {}?", resource, slip->typed, slip->meant));
  }
  if (!parts.empty())
    into.edits.push_back(
      plugins::edit::to_pod("correct " + model::listed(parts, parts.size()), cost_of_correction,
                            [resource, rise = into.containers.set(resource, amounts)](model::pod& pod) {
                              add_to_request(pod, resource, rise);
                            }));
}

} // namespace

corrections guess_corrections(const explanation& pending, const plugins::node_table& cluster) {
  const auto& pod = *pending.attempt.pod;
  corrections found{.containers = {pending.asked, pod}};
  guess_labels(found, pod, cluster);
  std::set<std::string> lacking;
  for (const auto& group : pending.causes)
    for (const auto& each : group.obstacles)
      if (each.shortfall)
        lacking.insert(each.shortfall->resource);
  for (const auto& each : lacking) {
    if (model::is_extended_resource(each))
      guess_resource_name(found, each, cluster);
    else if (each == "cpu" || each == "memory" || each == "ephemeral-storage")
      guess_units(found, each, cluster);
  }
  return found;
}

} // namespace usher::explain
