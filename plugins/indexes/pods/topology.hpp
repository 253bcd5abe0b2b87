#pragma once

#include "usher/plugins/framework/node_table.hpp"
#include "usher/plugins/indexes/pods/sparse_counts.hpp"

#include <map>

namespace usher::plugins {

/// A number for one value of a node label. It means nothing outside its table.
using domain_id = std::uint32_t;
/// That of the nodes that lack the label.
inline constexpr domain_id no_domain = 0;

/// The domains into which one label divides a table's nodes.
class topology {
public:
  topology(std::string key, std::span<const node_info> rows);

  /// For a row whose Node has changed.
  void update(const node_info& row);

  domain_id domain_of(row_id row) const { return row < by_row_.size() ? by_row_[row] : no_domain; }
  /// The ids of the nodes in each block. Call this before `domains_in`.
  const block_summaries<extent<domain_id>>& summarise(const row_set& present);
  const domain_id* domains_in(leaf_id leaf) const { return &by_row_[leaf * leaf_rows]; }
  /// `no_domain` if no node has that value.
  domain_id find(const std::string& value) const;
  /// Empty for `no_domain`.
  const std::string& value_of(domain_id id) const { return domains_[id].value; }
  /// Every id is below this.
  std::size_t id_limit() const { return domains_.size(); }

  /// The domains that have more than one node, such as zones.
  const std::map<std::string, domain_id>& shared() const { return shared_; }
  bool is_shared(domain_id id) const { return domains_[id].nodes > 1; }
  /// Whether there are others, such as hosts.
  bool has_lone_domains() const { return ids_.size() > shared_.size(); }

private:
  struct domain {
    std::string value;
    std::uint32_t nodes = 0;
  };

  domain_id join(const std::string& value);
  void leave(domain_id id);

  std::string key_;
  std::vector<domain_id> by_row_;
  block_summaries<extent<domain_id>> summaries_;
  std::vector<domain> domains_{1};
  std::vector<domain_id> free_ids_;
  model::quick_map<std::string, domain_id> ids_;
  std::map<std::string, domain_id> shared_;
};

/// The nodes whose pods a rule counts, and the label that divides them into domains.
struct node_scope {
  std::string topology_key;
  std::vector<std::string> needed_keys;
  model::label_set node_selector;
  model::node_affinity affinity;
  std::optional<model::interned_list<model::toleration>> tolerations; ///< Absent if taints do not matter.

  bool admits(const model::node& node) const;
  bool operator==(const node_scope&) const = default;
};

using shared_scope = model::hashed<node_scope>;

/// The rows of a table that one scope admits.
class eligible_nodes {
public:
  /// It has none at first.
  eligible_nodes(shared_scope scope, const topology& domains)
    : scope_(std::move(scope)), domains_(&domains) {}

  /// When a Node changes, its row leaves before the topology is updated, and enters afterwards.
  void leave(row_id row);
  void enter(const node_info& row);

  const topology& domains() const { return *domains_; }
  bool admits(row_id row) const { return admitted_.contains(row); }
  const row_set& admitted(std::size_t leaves);
  /// How many domains have a node that is admitted.
  std::size_t domain_count() const { return nodes_by_domain_.size(); }

private:
  shared_scope scope_;
  const topology* domains_;
  row_set admitted_;
  sparse_counts nodes_by_domain_;
};

} // namespace usher::plugins
