#pragma once

#include "usher/plugins/framework/filter_node.hpp"

namespace usher::scheduling {

/// One rule's answers for the rows of a shard, written down. It takes a byte a row until one needs more.
class column final : public plugins::scanner {
public:
  /// A filter's cell is a `filter_cell`, or else this much more than a position in `outcomes`.
  static constexpr std::size_t first_outcome = plugins::filter_cell::last_kind + 1;
  static constexpr std::size_t cell_values = 256;

  /// Makes every answer 0.
  void clear(std::size_t leaves);
  void grow(std::size_t leaves);
  void set(plugins::row_id row, plugins::points answer);
  void set(plugins::leaf_id leaf, plugins::row_mask rows, const plugins::leaf_values& answers);
  /// Call it after writing and before reading. The bounds then hold for these rows.
  void summarise(const plugins::row_set& rows);

  plugins::score_range bounds(plugins::block rows) const override { return summaries_[rows]; }
  void read(plugins::leaf_id leaf, plugins::row_mask wanted, plugins::leaf_values& answers) const override;

  /// Null if some answer needs more than a byte.
  const plugins::leaf_bytes* narrow() const { return wide_.empty() ? narrow_.data() : nullptr; }
  std::size_t leaves() const { return std::max(narrow_.size(), wide_.size()); }
  std::size_t bytes() const;

  std::vector<plugins::filter_outcome> outcomes;
  bool has_errors = false;
  /// The position in the change log up to which it is current. Absent if it has never been filled.
  std::optional<std::uint64_t> current_to;

private:
  void widen();

  std::vector<plugins::leaf_bytes> narrow_; ///< Only one of these two is in use.
  std::vector<plugins::leaf_values> wide_;
  plugins::block_summaries<plugins::score_range> summaries_;
};

/// Where an attempt gets a rule's answers from.
struct answers {
  const plugins::scanner* source = nullptr;
  const column* written = nullptr; ///< The source, if that is a column.

  const plugins::scanner* operator->() const { return source; }
};

} // namespace usher::scheduling
