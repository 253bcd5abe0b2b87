#pragma once

#include "usher/plugins/indexes/pods/domain_counts.hpp"
#include "usher/plugins/indexes/pods/pod_counts.hpp"

#include <boost/container/small_vector.hpp>

/// What the scanners of spread and affinity are made of.
namespace usher::plugins {

/// `domain_counts::around`, by blocks.
class count_reader {
public:
  /// In place of a count, for a node that lacks the topology key.
  static constexpr points without_domain = -1;

  /// The pod_counts of `nodes` has to stay pinned.
  count_reader(const domain_counts& counts, const node_table& nodes, instruction_set set);

  score_range bounds(block rows) const;
  void read(leaf_id leaf, leaf_values& pods) const;
  /// The same, but if all rows have one count it returns that, and writes nothing.
  std::optional<points> read_unless_alike(leaf_id leaf, leaf_values& pods) const;

private:
  score_range shared_bounds(extent<domain_id> ids) const;
  score_range own_bounds(block rows) const;

  instruction_set set_;
  const row_set* present_;
  const topology* domains_;
  const block_summaries<extent<domain_id>>* ids_;
  boost::container::small_vector<points, 8> shared_; ///< By domain, or empty if none has such a pod.
  points most_shared_ = 0;
  const pod_counts::row_counts* own_ = nullptr; ///< Null unless some node is a domain by itself.
  const row_set* admitted_ = nullptr;
};

/// The readers of one scanner, and the pin that keeps them valid.
class count_readers {
public:
  count_readers(const node_table& nodes, instruction_set set)
    : nodes_(nodes), set_(set), pin_(nodes.index<pod_counts>()) {}

  void add(const domain_counts& counts) { readers_.emplace_back(counts, nodes_, set_); }
  const count_reader& operator[](std::size_t position) const { return readers_[position]; }

private:
  const node_table& nodes_;
  instruction_set set_;
  pod_counts::pin pin_;
  boost::container::small_vector<count_reader, 2> readers_;
};

/// A filter that holds counts against limits. The first check that rejects a node gives it its cell.
class count_filter final : public scanner {
public:
  struct check {
    points limit = 0; ///< Not negative.
    points without_domain = filter_cell::passed;
    points within = filter_cell::passed;
    points above = filter_cell::passed;
  };

  count_filter(const node_table& nodes, instruction_set set) : counts_(nodes, set), set_(set) {}

  void add(const domain_counts& counts, check cells) {
    counts_.add(counts);
    checks_.push_back(cells);
  }

  score_range bounds(block rows) const override;
  void read(leaf_id leaf, row_mask wanted, leaf_values& cells) const override;

private:
  count_readers counts_;
  boost::container::small_vector<check, 2> checks_;
  instruction_set set_;
};

} // namespace usher::plugins
