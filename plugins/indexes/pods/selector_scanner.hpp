#pragma once

#include "usher/plugins/framework/scanner.hpp"
#include "usher/plugins/indexes/pods/pod_counts.hpp"

namespace usher::plugins {

/// Judges node selectors by the numbers of the labels' values, so it reads no node and passes over whole
/// blocks. The first selector that a node fails gives the node its cell.
class selector_scanner final : public scanner {
public:
  explicit selector_scanner(const node_table& nodes);

  void require(const model::label_set& labels, points cell);
  /// False, with no effect, for a selector that compares numbers or names.
  bool require(const model::node_selector& selector, points cell);

  score_range bounds(block rows) const override;
  void read(leaf_id leaf, row_mask wanted, leaf_values& cells) const override;

  /// Calls `visit(row)` for each node that meets them all.
  template <class Visitor>
  void for_each_passed(Visitor visit) const {
    const auto& present = nodes_.present();
    present.descend(present.root(), [&](block rows) {
      if (bounds(rows).lowest != 0)
        return false;
      if (rows.is_leaf()) {
        auto passed = present.mask(rows.index);
        for (const auto& each : selectors_)
          passed = each.among(rows.index, passed);
        for_each_bit(passed, [&](std::uint32_t i) { visit(rows.index * leaf_rows + i); });
      }
      return true;
    });
  }

private:
  /// Whether a block has a node that meets something, and whether all do. Either may err towards doubt.
  struct coverage {
    bool some = true;
    bool all = true;
  };

  struct requirement {
    const topology* domains = nullptr;
    const block_summaries<extent<domain_id>>* ids = nullptr;
    std::vector<domain_id> listed; ///< Sorted.
    bool is_negated = false;

    coverage over(block rows) const;
    row_mask among(leaf_id leaf, row_mask rows) const;
  };

  struct any_term {
    std::vector<std::vector<requirement>> terms;
    points cell = 0;

    coverage over(block rows) const;
    row_mask among(leaf_id leaf, row_mask rows) const;
  };

  requirement resolve(const model::requirement& wanted) const;

  const node_table& nodes_;
  pod_counts& counter_;
  pod_counts::pin pin_;
  std::vector<any_term> selectors_;
};

} // namespace usher::plugins
