#include "usher/scheduling/engine/shard_state.hpp"

namespace usher::scheduling {

using plugins::leaf_id;
using plugins::row_id;

void rule::judge_all(column& target, const plugins::node_table& nodes, const plugins::row_set& rows) const {
  rows.for_each([&](row_id row) { judge(target, nodes.rows()[row]); });
}

void shard_state::apply(const plugins::change& what) {
  regrouping_.note(what);
  nodes_.apply(what);
}

shard_vitals shard_state::take_vitals() {
  return {nodes_.node_count(), regrouping_.pods(), cache_.bytes(), std::exchange(hits_, 0),
          std::exchange(misses_, 0)};
}

void shard_state::begin() {
  if (regrouping_.is_due(nodes_.node_count())) {
    regrouping_.restart();
    nodes_.renumber(grouped_rows(nodes_));
    cache_.outdate();
  }
  open_all();
  lacks_a_column_ = false;
}

void shard_state::end() {
  scanners_.clear();
  scratch_in_use_ = 0;
  cache_.trim();
}

plugins::row_set& shard_state::narrow() {
  if (!std::exchange(is_narrowed_, true))
    narrowed_ = nodes_.present();
  return narrowed_;
}

answers shard_state::answers_of(const rule& judge, const model::hashed<plugins::signature>& signature) {
  if (!signature || signature->is_volatile)
    return work_out(judge, scanner_of(judge));

  plugins::scanner_ptr scanner; // Not made until it is needed, as most columns are up to date.
  if (signature->follows_placements()) {
    // Every placement outdates such a column. There is no need for one while all rows are alike.
    scanner = scanner_of(judge);
    if (scanner && scanner->bounds(nodes_.present().root()).is_single())
      return work_out(judge, std::move(scanner));
  }
  if (auto* remembered = cache_.find(judge.identity(), signature)) {
    try {
      catch_up(*remembered, judge, std::move(scanner), signature->follows_placements());
    } catch (...) { // It is half written, and so to be filled anew at its next use.
      remembered->current_to.reset();
      throw;
    }
    cache_.weigh_latest();
    ++hits_;
    return {remembered, remembered};
  }
  ++misses_;
  lacks_a_column_ |= scanner != nullptr;
  return work_out(judge, signature->follows_placements() ? std::move(scanner) : scanner_of(judge));
}

answers shard_state::work_out(const rule& judge, plugins::scanner_ptr scanner) {
  if (scanner)
    return {scanners_.emplace_back(std::move(scanner)).get()};
  if (scratch_in_use_ == scratch_.size())
    scratch_.emplace_back();
  auto& target = scratch_[scratch_in_use_++];
  target.clear(open_rows().leaves());
  judge.judge_all(target, nodes_, open_rows());
  target.summarise(open_rows());
  return {&target, &target};
}

void shard_state::catch_up(column& target, const rule& judge, plugins::scanner_ptr scanner,
                           bool follows_placements) {
  const auto& present = nodes_.present();
  const auto missed = nodes_.index<change_log>().catch_up(target, follows_placements);
  if (missed && missed->empty() && target.leaves() == present.leaves())
    return;
  if (!scanner)
    scanner = scanner_of(judge);
  plugins::leaf_values values{};

  if (missed && !(scanner && missed->size() > plugins::rows_worth_a_leaf * present.leaves())) {
    target.grow(present.leaves());
    for (const auto row : *missed) {
      if (!present.contains(row))
        continue;
      if (!scanner) {
        judge.judge(target, nodes_.rows()[row]);
        continue;
      }
      scanner->read(plugins::leaf_of(row), plugins::bit_of(row), values);
      target.set(row, values[row % plugins::leaf_rows]);
    }
  } else {
    target.clear(present.leaves());
    if (!scanner)
      judge.judge_all(target, nodes_, present);
    for (leaf_id leaf = 0; scanner && leaf < present.leaves(); ++leaf) {
      if (const auto rows = present.mask(leaf); rows != 0) {
        scanner->read(leaf, rows, values);
        target.set(leaf, rows, values);
      }
    }
  }
  target.summarise(present);
}

plugins::scanner_ptr shard_state::scanner_of(const rule& judge) const {
  return settings_.scans ? judge.scanner(settings_.instructions) : nullptr;
}

} // namespace usher::scheduling
