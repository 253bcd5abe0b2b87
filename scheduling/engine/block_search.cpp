#include "usher/scheduling/engine/block_search.hpp"

#include "usher/scheduling/engine/leaf_loops.hpp"

namespace usher::scheduling {
namespace {

using plugins::block;
using plugins::instruction_set;
using plugins::leaf_id;
using plugins::leaf_values;
using plugins::no_score;
using plugins::points;
using plugins::row_order;
using plugins::row_set;
using plugins::score_range;

/// `Goal` has `upper_bound(block)`, the best that a block could hold; `is_worth(bound)`; and `read(leaf)`.
/// `ceiling` is the bound of the whole block. A child that promises as much goes first, before its siblings
/// are looked at, and may leave no reason to.
template <class Goal, class Bound>
void search(const row_set& rows, block within, Bound ceiling, Goal& goal) {
  if (within.is_leaf()) {
    goal.read(within.index);
    return;
  }
  struct branch {
    Bound upper_bound;
    block rows;
  };
  std::array<branch, block::fan_out> branches;
  auto end = branches.begin();
  bool is_open = true;
  rows.for_each_child(within, [&](block child) {
    if (!is_open)
      return;
    const auto upper_bound = goal.upper_bound(child);
    if (!goal.is_worth(upper_bound))
      return;
    if (upper_bound < ceiling) {
      *end++ = {upper_bound, child};
      return;
    }
    search(rows, child, upper_bound, goal);
    is_open = goal.is_worth(ceiling);
  });
  while (end != branches.begin()) {
    auto& best = *std::ranges::max_element(branches.begin(), end, {}, &branch::upper_bound);
    if (!goal.is_worth(best.upper_bound))
      return;
    const auto next = std::exchange(best, *--end);
    search(rows, next.rows, next.upper_bound, goal);
  }
}

/// Widens `found` at one end. It notes the other end of each leaf too, which shortens the second search.
struct range_goal {
  const plugins::scanner& scores;
  const row_set& rows;
  points from;
  instruction_set set;
  bool seeks_highest = true;
  score_range found;
  leaf_values values{};

  std::int64_t end_of(score_range range) const {
    return seeks_highest ? range.highest : -std::int64_t{range.lowest};
  }

  std::int64_t upper_bound(block any) const { return best_in(scores.bounds(any)); }

  std::int64_t best_in(score_range range) const {
    return range.highest < from ? INT64_MIN : end_of({std::max(range.lowest, from), range.highest});
  }

  bool is_worth(std::int64_t upper_bound) const {
    return found.lowest > found.highest ? upper_bound != INT64_MIN : upper_bound > end_of(found);
  }

  void read(leaf_id leaf) {
    scores.read(leaf, rows.mask(leaf), values);
    found.cover(range_of(set, rows.mask(leaf), values, from));
  }
};

class total_goal {
public:
  /// Greater is better.
  struct sort_key {
    std::int64_t total = -1;
    row_order::turn turn = INT64_MAX;

    auto operator<=>(const sort_key& other) const {
      return std::tie(total, other.turn) <=> std::tie(other.total, turn);
    }
    bool operator==(const sort_key&) const = default;
  };

  total_goal(std::span<const score_term> terms, const row_set& rows, const row_order& order,
             std::size_t wanted, instruction_set set)
    : terms_(terms), rows_(rows), order_(order), wanted_(wanted), set_(set), margins_(set),
      scores_(terms.size()), bounds_((rows.root().level + 1) * block::fan_out * terms.size()) {
    for (std::size_t i = 0; i < terms_.size(); ++i)
      bounds_of(rows.root())[i] = terms_[i].bounds(rows.root());
  }

  /// A block takes over its parent's bounds where those are exact. So does a leaf for a costly term, as most
  /// leaves are ruled out by the others.
  sort_key upper_bound(block any) {
    const auto* inherited = bounds_of(any.parent());
    auto* bounds = bounds_of(any);
    for (std::size_t i = 0; i < terms_.size(); ++i)
      bounds[i] = inherited[i].is_single() || (any.is_leaf() && terms_[i].is_costly())
                    ? inherited[i]
                    : terms_[i].bounds(any);
    return {highest_total(bounds), order_.first_in(any)};
  }

  sort_key ceiling() { return {highest_total(bounds_of(rows_.root())), order_.first_in(rows_.root())}; }

  bool is_worth(sort_key upper_bound) const { return upper_bound > bar_; }

  /// Each term is read only for the rows that the terms before it have left in the running.
  void read(leaf_id leaf) {
    const auto* turns = order_.turns_in(leaf);
    const auto* bounds = bounds_of({0, leaf});
    const auto highest = highest_total(bounds);
    auto running = rows_.mask(leaf) & margins_.start(highest - bar_.total, turns, bar_.turn);
    ++found_.leaves_read;
    for (std::size_t i = 0; i < terms_.size() && running != 0; ++i) {
      if (bounds[i].is_single())
        continue;
      terms_[i].read(leaf, running, scores_[i], set_);
      running &= margins_.deduct(terms_[i].weight(), bounds[i].highest, scores_[i]);
    }
    if (margins_.is_exact()) {
      keep_by_margins(leaf, running, turns);
      return;
    }
    plugins::for_each_bit(running, [&](std::uint32_t at) {
      sort_key own{highest, turns[at]};
      for (std::size_t i = 0; i < terms_.size(); ++i)
        if (!bounds[i].is_single())
          own.total -= std::int64_t{terms_[i].weight()} * (bounds[i].highest - scores_[i][at]);
      if (own > bar_)
        keep(leaf * plugins::leaf_rows + at, own);
    });
  }

  const best_rows& result() const { return found_; }

private:
  void keep_by_margins(leaf_id leaf, plugins::row_mask running, const row_order::turn* turns) {
    const auto rival = bar_;
    sort_key best;
    std::uint32_t best_at = 0;
    plugins::for_each_bit(running, [&](std::uint32_t at) {
      const sort_key own{rival.total + margins_.of(at) + (turns[at] > rival.turn ? 1 : 0), turns[at]};
      if (wanted_ > 1 && own > bar_) {
        keep(leaf * plugins::leaf_rows + at, own);
      } else if (own > best) {
        best = own;
        best_at = at;
      }
    });
    if (best > bar_)
      keep(leaf * plugins::leaf_rows + best_at, best);
  }

  void keep(plugins::row_id row, sort_key own) {
    const auto key_of = [this](const best_rows::entry& each) {
      return sort_key{each.total, order_.turn_of(each.row)};
    };
    auto& ranked = found_.ranked;
    if (ranked.size() == wanted_)
      ranked.pop_back();
    ranked.insert(std::ranges::lower_bound(ranked, own, std::greater{}, key_of), {row, own.total});
    if (ranked.size() == wanted_)
      bar_ = key_of(ranked.back());
  }

  /// The search goes depth first, so only one set of siblings on each level is in use.
  score_range* bounds_of(block any) {
    return bounds_.data() + (any.level * block::fan_out + any.index % block::fan_out) * terms_.size();
  }

  std::int64_t highest_total(const score_range* bounds) const {
    std::int64_t total = 0;
    for (std::size_t i = 0; i < terms_.size(); ++i)
      total += std::int64_t{terms_[i].weight()} * bounds[i].highest;
    return total;
  }

  std::span<const score_term> terms_;
  const row_set& rows_;
  const row_order& order_;
  std::size_t wanted_;
  instruction_set set_;
  leaf_margins margins_;
  std::vector<leaf_values> scores_; ///< By term.
  std::vector<score_range> bounds_;
  best_rows found_;
  sort_key bar_; ///< What a row has to beat in order to be among them.
};

} // namespace

score_range find_range(const plugins::scanner& scores, const row_set& rows, points from,
                       instruction_set set) {
  const auto all = scores.bounds(rows.root());
  if (all.is_single())
    return all.lowest < from ? score_range{} : all;
  range_goal goal{scores, rows, from, set};
  for (const bool seeks_highest : {true, false}) {
    goal.seeks_highest = seeks_highest;
    if (const auto ceiling = goal.best_in(all); goal.is_worth(ceiling))
      search(rows, rows.root(), ceiling, goal);
  }
  return goal.found;
}

best_rows find_best(std::span<const score_term> terms, const row_set& rows, const row_order& order,
                    std::size_t wanted, instruction_set set) {
  total_goal goal{terms, rows, order, wanted, set};
  search(rows, rows.root(), goal.ceiling(), goal);
  return goal.result();
}

score_term::score_term(answers raw, std::int32_t weight, score_range own)
  : raw_(raw), weight_(weight), own_(own) {}

score_term::score_term(answers raw, std::int32_t weight, const plugins::score_plugin& plugin, score_range own,
                       score_range overall)
  : raw_(raw), weight_(weight), plugin_(&plugin), own_(own), overall_(overall) {
  known_.fill(-1);
}

score_range score_term::bounds(block rows) const {
  const auto raw = raw_->bounds(rows);
  const score_range scored{std::max(raw.lowest, own_.lowest), std::min(raw.highest, own_.highest)};
  if (plugin_ == nullptr)
    return scored;
  auto result = raw.lowest == no_score ? score_range::only(0) : score_range{};
  if (scored.lowest <= scored.highest) {
    result.cover(score_range::only(normalized(scored.lowest)));
    result.cover(score_range::only(normalized(scored.highest)));
  }
  return result;
}

void score_term::read(leaf_id leaf, plugins::row_mask wanted, leaf_values& scores,
                      instruction_set set) const {
  if (plugin_ == nullptr) {
    raw_->read(leaf, wanted, scores);
    return;
  }
  leaf_values raw{};
  raw_->read(leaf, wanted, raw);
  const auto score_for = [this](points each) { return each == no_score ? 0 : normalized(each); };
  // Rows mostly share their raw scores with many others. Once one is shared by few, the rest go one by one.
  constexpr int few = 4;
  for (int alike = few; alike >= few && std::popcount(wanted) > 2 * few;) {
    const auto value = raw[std::countr_zero(wanted)];
    const auto done = wanted & replace_where(set, raw, value, score_for(value), scores);
    alike = std::popcount(done) + alike / 2;
    wanted &= ~done;
  }
  plugins::for_each_bit(wanted, [&](std::uint32_t i) { scores[i] = score_for(raw[i]); });
}

points score_term::normalized(points raw) const {
  const auto offset = static_cast<std::size_t>(std::int64_t{raw} - own_.lowest);
  if (offset >= known_.size())
    return plugin_->normalize(raw, overall_);
  if (known_[offset] < 0)
    known_[offset] = static_cast<std::int8_t>(plugin_->normalize(raw, overall_));
  return static_cast<std::uint8_t>(known_[offset]);
}

} // namespace usher::scheduling
