#pragma once

#include "usher/scheduling/engine/column.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

#include <list>

namespace usher::scheduling {

/// The rows that changed, in order. Only the recent past is kept.
class change_log final : public plugins::table_index {
public:
  void node_changed(const plugins::node_info& row, const model::node* before) override;
  void row_changed(const plugins::node_info& row) override;

  /// The rows that `target` has missed, or nothing if it has to be filled anew. It then counts as current.
  std::optional<std::span<const plugins::row_id>> catch_up(column& target, bool follows_placements);

private:
  struct journal {
    std::vector<plugins::row_id> rows;
    std::uint64_t dropped = 0;
    bool read_to_end = false;
    std::size_t limit = 256;

    void append(plugins::row_id row);
  };

  journal nodes_;
  journal nodes_and_pods_;
};

/// Columns by rule and signature, within a budget. The least recently used go first.
class column_cache {
public:
  explicit column_cache(std::size_t budget) : budget_(budget) {}

  /// Null the first time that a key is seen, so that pods which resemble no other displace nothing.
  /// A column stays valid until `trim`.
  column* find(const void* rule, const model::hashed<plugins::signature>& signature);
  /// Takes note of the size of the column that was found last.
  void weigh_latest();
  void trim();
  /// Each column is filled anew when it is next used.
  void outdate();

  std::size_t bytes() const { return bytes_; }

private:
  struct column_key {
    const void* rule = nullptr;
    model::hashed<plugins::signature> signature;

    std::uint64_t hash() const {
      return model::mix(signature.hash(), reinterpret_cast<std::uintptr_t>(rule));
    }
    bool operator==(const column_key&) const = default;
  };

  struct entry {
    column_key key;
    std::size_t bytes = 0;
    scheduling::column column;
  };

  std::size_t budget_;
  std::size_t bytes_ = 0;
  std::list<entry> by_use_; ///< The most recent is first.
  model::quick_map<column_key, std::list<entry>::iterator> by_key_;
  boost::unordered_flat_set<std::size_t> seen_once_;
};

} // namespace usher::scheduling
