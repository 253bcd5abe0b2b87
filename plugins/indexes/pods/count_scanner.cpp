#include "usher/plugins/indexes/pods/count_scanner.hpp"

namespace usher::plugins {

count_reader::count_reader(const domain_counts& counts, const node_table& nodes, instruction_set set)
  : set_(set), present_(&nodes.present()) {
  auto& counter = nodes.index<pod_counts>();
  auto& domains = counter.topology_of(nodes, counts.scope->topology_key);
  domains_ = &domains;
  ids_ = &domains.summarise(*present_);
  if (!counts.shared.empty())
    shared_.resize(domains.id_limit());
  for (const auto& [value, pods] : counts.shared) {
    shared_[domains.find(value)] = pods;
    most_shared_ = std::max(most_shared_, pods);
  }
  if (counts.has_lone_domains) {
    own_ = &counter.by_block(nodes, counts.group);
    admitted_ = &counter.eligible_for(nodes, counts.scope).admitted(present_->leaves());
  }
}

// A domain has at least the pods of any one of its nodes, so a node's count is the higher of the shared one
// and its own.

score_range count_reader::bounds(block rows) const {
  const auto ids = (*ids_)[rows];
  if (ids.highest == no_domain)
    return score_range::only(without_domain);
  const auto shared = shared_bounds(ids);
  const auto own = own_bounds(rows);
  return {ids.lowest == no_domain ? without_domain : std::max(shared.lowest, own.lowest),
          std::max(shared.highest, own.highest)};
}

score_range count_reader::shared_bounds(extent<domain_id> ids) const {
  constexpr domain_id few = 16;
  if (shared_.empty() || ids.highest - ids.lowest > few)
    return {0, most_shared_};
  score_range pods;
  for (auto id = ids.lowest; id <= ids.highest; ++id)
    pods.cover(score_range::only(shared_[id]));
  return pods;
}

score_range count_reader::own_bounds(block rows) const {
  if (own_ == nullptr || admitted_->count(rows) == 0)
    return score_range::only(0);
  const auto pods = own_->summaries[rows];
  return {admitted_->count(rows) == present_->count(rows) ? pods.lowest : 0, pods.highest};
}

void count_reader::read(leaf_id leaf, leaf_values& pods) const {
  if (const auto alike = read_unless_alike(leaf, pods))
    pods.fill(*alike);
}

std::optional<points> count_reader::read_unless_alike(leaf_id leaf, leaf_values& pods) const {
  const block rows{0, leaf};
  if (const auto range = bounds(rows); range.is_single())
    return range.lowest;
  if (own_ != nullptr) {
    own_->pods.copy_to(pods, leaf * leaf_rows);
    for_each_bit(present_->mask(leaf) & ~admitted_->mask(leaf), [&](std::uint32_t i) { pods[i] = 0; });
  } else {
    pods.fill(0);
  }
  const auto* ids = domains_->domains_in(leaf);
  if (!shared_.empty())
    for (std::size_t i = 0; i < leaf_rows; ++i)
      pods[i] = std::max(pods[i], shared_[ids[i]]);
  if ((*ids_)[rows].lowest == no_domain)
    for_rows(set_, whole_leaf,
             [&pods, ids](std::size_t i) { pods[i] |= -static_cast<points>(ids[i] == no_domain); });
  return std::nullopt;
}

score_range count_filter::bounds(block rows) const {
  score_range cells;
  for (std::size_t at = 0; at < checks_.size(); ++at) {
    const auto& each = checks_[at];
    const auto pods = counts_[at].bounds(rows);
    bool may_pass = false;
    const auto allow = [&](points cell) {
      if (cell == filter_cell::passed)
        may_pass = true;
      else
        cells.cover(score_range::only(cell));
    };
    if (pods.lowest == count_reader::without_domain)
      allow(each.without_domain);
    if (pods.highest != count_reader::without_domain && pods.lowest <= each.limit)
      allow(each.within);
    if (pods.highest > each.limit)
      allow(each.above);
    if (!may_pass)
      return cells;
  }
  cells.cover(score_range::only(filter_cell::passed));
  return cells;
}

void count_filter::read(leaf_id leaf, row_mask wanted, leaf_values& cells) const {
  cells.fill(filter_cell::passed);
  leaf_values pods;
  for (std::size_t at = 0; at < checks_.size(); ++at) {
    counts_[at].read(leaf, pods);
    for_rows(set_, wanted, [&, each = checks_[at]](std::size_t i) {
      const auto [limit, without_domain, within, above] = each;
      const auto by_count = pods[i] > limit ? above : within;
      const auto cell = pods[i] == count_reader::without_domain ? without_domain : by_count;
      cells[i] = cells[i] != filter_cell::passed ? cells[i] : cell;
    });
  }
}

} // namespace usher::plugins
