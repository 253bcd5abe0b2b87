#pragma once

#include "usher/scheduling/engine/column.hpp"

#include <boost/container/static_vector.hpp>

namespace usher::scheduling {

/// The weighted sum of some columns, for as many as fit in a byte. One column's best row is seldom another's,
/// so the sum of their bounds rules out few leaves. But bytes add up so quickly that this can give each leaf
/// its exact highest.
class column_sum final : public plugins::scanner {
public:
  explicit column_sum(plugins::instruction_set set) : set_(set) {}

  /// False if there is no room for it. `root` is that of the table.
  [[nodiscard]] bool try_to_add(const column& scores, std::int32_t weight, plugins::block root);
  bool empty() const { return parts_.empty(); }

  plugins::score_range bounds(plugins::block rows) const override;
  void read(plugins::leaf_id leaf, plugins::row_mask wanted, plugins::leaf_values& sums) const override;

private:
  struct part {
    const column* scores;
    const plugins::leaf_bytes* leaves;
    std::uint8_t weight;
  };

  plugins::leaf_bytes sums_in(plugins::leaf_id leaf) const;

  plugins::instruction_set set_;
  boost::container::static_vector<part, 8> parts_;
  std::int64_t highest_ = 0;
};

} // namespace usher::scheduling
