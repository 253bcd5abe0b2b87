#include "usher/plugins/indexes/pods/topology.hpp"

#include <algorithm>

namespace usher::plugins {

topology::topology(std::string key, std::span<const node_info> rows) : key_(std::move(key)) {
  for (const auto& row : rows)
    update(row);
}

void topology::update(const node_info& row) {
  by_row_.resize(std::max<std::size_t>(by_row_.size(), row.row + 1));
  const auto* value = row.node ? find_label(row.node->labels, key_) : nullptr;
  leave(std::exchange(by_row_[row.row], value != nullptr ? join(*value) : no_domain));
  summaries_.touch(row.row);
}

const block_summaries<extent<domain_id>>& topology::summarise(const row_set& present) {
  by_row_.resize(present.leaves() * leaf_rows);
  summaries_.refresh(present.leaves(), [&](leaf_id leaf) {
    return extent_over(present.mask(leaf), [ids = domains_in(leaf)](std::uint32_t i) { return ids[i]; });
  });
  return summaries_;
}

domain_id topology::find(const std::string& value) const {
  const auto found = ids_.find(value);
  return found == ids_.end() ? no_domain : found->second;
}

domain_id topology::join(const std::string& value) {
  auto& id = ids_[value];
  if (id == no_domain && free_ids_.empty()) {
    id = static_cast<domain_id>(domains_.size());
    domains_.push_back({value});
  } else if (id == no_domain) {
    id = free_ids_.back();
    free_ids_.pop_back();
    domains_[id] = {value};
  }
  if (++domains_[id].nodes == 2)
    shared_.emplace(value, id);
  return id;
}

void topology::leave(domain_id id) {
  if (id == no_domain)
    return;
  auto& [value, nodes] = domains_[id];
  if (--nodes == 1) {
    shared_.erase(value);
  } else if (nodes == 0) {
    ids_.erase(value);
    free_ids_.push_back(id);
  }
}

bool node_scope::admits(const model::node& node) const {
  return std::ranges::all_of(needed_keys, [&](const auto& key) { return find_label(node.labels, key); }) &&
         has_labels(node.labels, node_selector) && affinity.allows(node) &&
         !(tolerations && keeps_off(node.taints, *tolerations));
}

void eligible_nodes::leave(row_id row) {
  if (!admits(row))
    return;
  admitted_.erase(row);
  nodes_by_domain_.add(domains_->domain_of(row), -1);
}

void eligible_nodes::enter(const node_info& row) {
  if (!row.node || !scope_->admits(*row.node))
    return;
  admitted_.insert(row.row);
  nodes_by_domain_.add(domains_->domain_of(row.row), 1);
}

const row_set& eligible_nodes::admitted(std::size_t leaves) {
  admitted_.grow(leaves);
  return admitted_;
}

} // namespace usher::plugins
