#include "usher/plugins/indexes/pods/selector_scanner.hpp"

namespace usher::plugins {

using model::selector_operator;

selector_scanner::selector_scanner(const node_table& nodes)
  : nodes_(nodes), counter_(nodes.index<pod_counts>()), pin_(counter_) {}

void selector_scanner::require(const model::label_set& labels, points cell) {
  if (labels.empty())
    return;
  auto& term = selectors_.emplace_back(any_term{.cell = cell}).terms.emplace_back();
  for (const auto& [key, value] : labels)
    term.push_back(resolve({key, selector_operator::in, {value}}));
}

bool selector_scanner::require(const model::node_selector& selector, points cell) {
  if (!selector.terms)
    return true;
  const auto compares = [](const model::requirement& each) {
    return each.op >= selector_operator::greater_than;
  };
  for (const auto& each : *selector.terms)
    if (!each.names.empty() || std::ranges::any_of(each.labels.requirements, compares))
      return false;
  auto& terms = selectors_.emplace_back(any_term{.cell = cell}).terms;
  for (const auto& each : *selector.terms)
    if (each.malformed.empty() && !each.labels.requirements.empty())
      for (auto& term = terms.emplace_back(); const auto& wanted : each.labels.requirements)
        term.push_back(resolve(wanted));
  return true;
}

selector_scanner::requirement selector_scanner::resolve(const model::requirement& wanted) const {
  auto& domains = counter_.topology_of(nodes_, wanted.key);
  requirement result{.domains = &domains,
                     .ids = &domains.summarise(nodes_.present()),
                     .is_negated =
                       wanted.op == selector_operator::not_in || wanted.op == selector_operator::exists};
  if (wanted.op == selector_operator::exists || wanted.op == selector_operator::does_not_exist) {
    result.listed = {no_domain};
    return result;
  }
  for (const auto& value : wanted.values)
    if (const auto id = domains.find(value); id != no_domain)
      result.listed.push_back(id);
  std::ranges::sort(result.listed);
  return result;
}

selector_scanner::coverage selector_scanner::requirement::over(block rows) const {
  const auto range = (*ids)[rows];
  const auto first = std::ranges::lower_bound(listed, range.lowest);
  const bool some = first != listed.end() && *first <= range.highest;
  const bool all = some && range.is_single();
  return is_negated ? coverage{!all, !some} : coverage{some, all};
}

row_mask selector_scanner::requirement::among(leaf_id leaf, row_mask rows) const {
  if (const auto [some, all] = over({0, leaf}); some == all)
    return all ? rows : 0;
  for_each_bit(rows, [&, values = domains->domains_in(leaf)](std::uint32_t i) {
    if (std::ranges::binary_search(listed, values[i]) == is_negated)
      rows &= ~bit_of(i);
  });
  return rows;
}

selector_scanner::coverage selector_scanner::any_term::over(block rows) const {
  coverage any{false, false};
  for (const auto& term : terms) {
    coverage every;
    for (auto each = term.begin(); each != term.end() && every.some; ++each) {
      const auto [some, all] = each->over(rows);
      every = {some, every.all && all};
    }
    any = {any.some || every.some, any.all || every.all};
  }
  return any;
}

row_mask selector_scanner::any_term::among(leaf_id leaf, row_mask rows) const {
  row_mask passed = 0;
  for (const auto& term : terms) {
    auto left = rows & ~passed;
    for (const auto& each : term)
      left = each.among(leaf, left);
    passed |= left;
  }
  return passed;
}

score_range selector_scanner::bounds(block rows) const {
  score_range cells;
  for (const auto& each : selectors_) {
    const auto [some, all] = each.over(rows);
    if (!all)
      cells.cover(score_range::only(each.cell));
    if (!some)
      return cells;
  }
  cells.cover(score_range::only(0));
  return cells;
}

void selector_scanner::read(leaf_id leaf, row_mask wanted, leaf_values& cells) const {
  cells.fill(0);
  for (const auto& each : selectors_) {
    const auto passed = each.among(leaf, wanted);
    for_each_bit(wanted & ~passed, [&](std::uint32_t i) { cells[i] = each.cell; });
    wanted = passed;
  }
}

} // namespace usher::plugins
