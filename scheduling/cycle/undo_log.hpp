#pragma once

#include "usher/plugins/framework/node_table.hpp"

namespace usher::scheduling {

/// The changes that take a table back to how it was.
class undo_log {
public:
  /// Notes the change that takes back the table's latest one.
  void add(plugins::change undoing) {
    undoing_.reserve(usual_size);
    undoing_.push_back(std::move(undoing));
  }

  /// Stands for the table as it is now. The mark of an empty log is 0.
  std::size_t mark() const { return undoing_.size(); }

  /// The oldest is first.
  std::span<const plugins::change> all() const { return undoing_; }

  /// Takes the table back to a mark, and hands `applied` each change that does so.
  template <class Visitor>
  void take_back(plugins::node_table& table, std::size_t to_mark, Visitor applied) {
    for (; undoing_.size() > to_mark; undoing_.pop_back()) {
      table.apply(undoing_.back());
      applied(std::move(undoing_.back()));
    }
  }

private:
  static constexpr std::size_t usual_size = 16;

  std::vector<plugins::change> undoing_;
};

} // namespace usher::scheduling
