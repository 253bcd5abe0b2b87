#pragma once

#include "usher/plugins/indexes/row_order.hpp"
#include "usher/scheduling/engine/column.hpp"

#include <boost/container/small_vector.hpp>

/// Branch and bound over the tree of blocks. A block's children are tried in the order of their promise, and
/// one whose bounds cannot improve on what has been found is passed over. `rows` is never empty.
namespace usher::scheduling {

/// The exact range of the rows' scores, leaving out those below `from`.
plugins::score_range find_range(const plugins::scanner& scores, const plugins::row_set& rows,
                                plugins::points from, plugins::instruction_set set);

/// One plugin's part in the totals.
class score_term {
public:
  /// For raw scores that need no normalising. `own` covers those of the feasible rows, and is within 0 to
  /// 255.
  score_term(answers raw, std::int32_t weight, plugins::score_range own);
  /// For those that are normalised. `own` is their range on the feasible rows, and `overall` in all shards.
  score_term(answers raw, std::int32_t weight, const plugins::score_plugin& plugin, plugins::score_range own,
             plugins::score_range overall);

  std::int32_t weight() const { return weight_; }
  /// Whether its scores have to be both worked out and normalised.
  bool is_costly() const { return plugin_ != nullptr && raw_.written == nullptr; }
  /// These two are normalised, and speak of feasible rows only.
  plugins::score_range bounds(plugins::block rows) const;
  void read(plugins::leaf_id leaf, plugins::row_mask wanted, plugins::leaf_values& scores,
            plugins::instruction_set set) const;

private:
  plugins::points normalized(plugins::points raw) const;

  answers raw_;
  std::int32_t weight_;
  const plugins::score_plugin* plugin_ = nullptr;
  plugins::score_range own_;
  plugins::score_range overall_;
  /// Raw scores mostly take few values, and then the plugin is asked once for each. -1 until it has been.
  mutable std::array<std::int8_t, 128> known_;
};

struct best_rows {
  struct entry {
    plugins::row_id row = 0;
    std::int64_t total = 0;
  };

  boost::container::small_vector<entry, 1> ranked;
  std::size_t leaves_read = 0;
};

/// Up to `wanted` rows, by their totals and then in turn. The cheapest terms should come first.
best_rows find_best(std::span<const score_term> terms, const plugins::row_set& rows,
                    const plugins::row_order& order, std::size_t wanted, plugins::instruction_set set);

} // namespace usher::scheduling
