#pragma once

#include "usher/scheduling/engine/column_cache.hpp"
#include "usher/scheduling/engine/engine_settings.hpp"
#include "usher/scheduling/engine/row_grouping.hpp"
#include "usher/scheduling/engine/shard_protocol.hpp"

#include <deque>

namespace usher::scheduling {

/// A filter or a score, as it applies to the pod at hand.
class rule {
public:
  virtual ~rule() = default;

  /// The same for all pods.
  virtual const void* identity() const = 0;
  /// Null if it has none.
  virtual plugins::scanner_ptr scanner(plugins::instruction_set set) const = 0;
  /// Writes the per-node rule's answer.
  virtual void judge(column& target, const plugins::node_info& node) const = 0;
  /// The same for each of the rows, in a column that has just been cleared.
  virtual void judge_all(column& target, const plugins::node_table& nodes,
                         const plugins::row_set& rows) const;
};

/// A shard's nodes, its remembered columns, and what an attempt works on.
class shard_state {
public:
  explicit shard_state(const engine_settings& settings) : settings_(settings), cache_(settings.cache_bytes) {}

  void apply(const plugins::change& what);
  const plugins::node_table& nodes() const { return nodes_; }
  const engine_settings& settings() const { return settings_; }
  std::size_t cached_bytes() const { return cache_.bytes(); }
  shard_vitals take_vitals();

  /// An attempt lies between these two, and no change may.
  void begin();
  void end();
  void note_leaves_read(std::size_t leaves) { regrouping_.note_leaves_read(lacks_a_column_ ? leaves : 0); }

  /// The rows that are still feasible.
  const plugins::row_set& open_rows() const { return is_narrowed_ ? narrowed_ : nodes_.present(); }
  void open_all() { is_narrowed_ = false; }
  /// The same rows, for changing. After this an earlier result of `open_rows` no longer follows them.
  plugins::row_set& narrow();

  /// Right for at least the open rows, while the rule lives and until `end`. `signature` has no value if the
  /// answers cannot be remembered.
  answers answers_of(const rule& judge, const model::hashed<plugins::signature>& signature);

private:
  /// By the scanner if there is one, and else node by node.
  answers work_out(const rule& judge, plugins::scanner_ptr scanner);
  void catch_up(column& target, const rule& judge, plugins::scanner_ptr scanner, bool follows_placements);
  plugins::scanner_ptr scanner_of(const rule& judge) const;

  engine_settings settings_;
  plugins::node_table nodes_;
  column_cache cache_;
  regrouping_schedule regrouping_;
  std::uint64_t hits_ = 0;
  std::uint64_t misses_ = 0;

  plugins::row_set narrowed_;
  bool is_narrowed_ = false;
  bool lacks_a_column_ = false; ///< Whether a rule that reads pods is scanned, as its signature is new.
  std::vector<plugins::scanner_ptr> scanners_;
  std::deque<column> scratch_; ///< For the rules that have neither a scanner nor a remembered column.
  std::size_t scratch_in_use_ = 0;
};

} // namespace usher::scheduling
