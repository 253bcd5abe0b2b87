#include "usher/scheduling/engine/column_cache.hpp"

namespace usher::scheduling {
namespace {

constexpr std::size_t max_seen_once = 1 << 15;
constexpr std::size_t bookkeeping_bytes = 768;

} // namespace

void change_log::journal::append(plugins::row_id row) {
  if (!read_to_end && !rows.empty() && rows.back() == row)
    return;
  read_to_end = false;
  rows.push_back(row);
  // A column that has missed as many changes as there are rows is better filled anew.
  limit = std::max<std::size_t>(limit, row);
  if (rows.size() >= 2 * limit) {
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(limit));
    dropped += limit;
  }
}

void change_log::node_changed(const plugins::node_info& row, const model::node* /*before*/) {
  nodes_.append(row.row);
}

void change_log::row_changed(const plugins::node_info& row) {
  nodes_and_pods_.append(row.row);
}

std::optional<std::span<const plugins::row_id>> change_log::catch_up(column& target,
                                                                     bool follows_placements) {
  auto& log = follows_placements ? nodes_and_pods_ : nodes_;
  log.read_to_end = true;
  const auto from = std::exchange(target.current_to, log.dropped + log.rows.size());
  if (!from || *from < log.dropped)
    return std::nullopt;
  return std::span{log.rows}.subspan(*from - log.dropped);
}

column* column_cache::find(const void* rule, const model::hashed<plugins::signature>& signature) {
  if (budget_ == 0)
    return nullptr;
  const column_key key{rule, signature};
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    by_use_.splice(by_use_.begin(), by_use_, found->second);
  } else {
    if (seen_once_.size() >= max_seen_once)
      seen_once_.clear();
    if (seen_once_.insert(key.hash()).second)
      return nullptr;
    by_use_.push_front({key});
    by_key_.emplace(key, by_use_.begin());
  }
  return &by_use_.front().column;
}

void column_cache::weigh_latest() {
  auto& used = by_use_.front();
  const auto bytes = used.column.bytes() + used.key.signature->bytes.size() + bookkeeping_bytes;
  bytes_ += bytes - std::exchange(used.bytes, bytes);
}

void column_cache::outdate() {
  for (auto& each : by_use_)
    each.column.current_to.reset();
}

void column_cache::trim() {
  for (; bytes_ > budget_; by_use_.pop_back()) {
    bytes_ -= by_use_.back().bytes;
    by_key_.erase(by_use_.back().key);
  }
}

} // namespace usher::scheduling
