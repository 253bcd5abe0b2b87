#pragma once

#include "usher/plugins/framework/row_set.hpp"
#include "usher/plugins/indexes/pods/count_scanner.hpp"

namespace usher::scheduling {

/// Divides a shard's rows into the classes of a `class_shortlist`.
class node_classes {
public:
  /// With more, a pod's turn would cost the coordinator as much as a round.
  static constexpr std::size_t most = 24;

  node_classes(const plugins::node_table& nodes, plugins::instruction_set set)
    : nodes_(nodes), set_(set), readers_(nodes, set) {}

  /// Rows that differ in this are of different classes. Both arguments have to outlive `divide`.
  void tell_apart_by(const plugins::domain_counts& counts);
  void tell_apart_by(const plugins::scanner& scores);

  /// None if there are too many.
  std::vector<plugins::row_set> divide(const plugins::row_set& rows);
  /// Of what `divide` has returned at that position. The class has the same digest in every shard.
  std::uint64_t digest_of(std::size_t position) const;

private:
  using class_key = boost::container::small_vector<plugins::points, 6>;

  /// Null if there are too many.
  plugins::row_set* rows_of(const class_key& key);
  void divide_leaf(plugins::leaf_id leaf, plugins::row_mask rows);

  const plugins::node_table& nodes_;
  plugins::instruction_set set_;
  plugins::count_readers readers_;
  std::size_t reader_count_ = 0;
  std::vector<plugins::scanner_ptr> own_scanners_;
  std::vector<const plugins::scanner*> traits_;
  std::vector<const plugins::topology*> domains_; ///< By trait. Null unless its values are ids of domains.
  std::vector<plugins::leaf_values> values_;      ///< By trait.
  std::vector<class_key> keys_;
  std::vector<plugins::row_set> classes_;
  bool has_too_many_ = false;
};

} // namespace usher::scheduling
