#include "usher/plugins/indexes/load/load_account.hpp"
#include "usher/plugins/load/load_formula.hpp"

namespace usher::plugins {
namespace {

/// The load of each row, as the scanner reads it.
class load_columns final : public table_index {
public:
  struct lane {
    std::array<double, leaf_rows> share{};
    std::array<double, leaf_rows> unit{};
  };
  struct leaf {
    lane cpu;
    lane memory;
  };
  struct summary {
    extent<double> cpu, cpu_unit, memory, memory_unit;

    void cover(const summary& other) {
      cpu.cover(other.cpu);
      cpu_unit.cover(other.cpu_unit);
      memory.cover(other.memory);
      memory_unit.cover(other.memory_unit);
    }
    bool operator==(const summary&) const = default;
  };

  void pod_added(const node_info& row, const placed_pod& placed) override {
    if (const auto* reserved = reserved_load::of(placed))
      reserved_on(row.row) += reserved->use;
  }

  void pod_removed(const node_info& row, const placed_pod& placed) override {
    if (const auto* reserved = reserved_load::of(placed))
      reserved_on(row.row) -= reserved->use;
  }

  void row_changed(const node_info& row) override {
    auto load = reserved_on(row.row);
    summaries.touch(row.row);
    if (!row.node)
      return;
    if (row.local_objects)
      load += row.local_objects->load.offset;
    const auto write = [at = row.row % leaf_rows](lane& into, std::int64_t used, std::int64_t allocatable) {
      into.unit[at] = share_of_a_unit(allocatable);
      into.share[at] = static_cast<double>(used) * into.unit[at];
    };
    write(leaves[leaf_of(row.row)].cpu, load.cpu, row.node->allocatable.cpu);
    write(leaves[leaf_of(row.row)].memory, load.memory, row.node->allocatable.memory);
  }

  void summarise(const row_set& present) {
    leaves.resize(std::max(leaves.size(), present.leaves()));
    summaries.refresh(present.leaves(), [&](leaf_id id) {
      const auto over = [rows = present.mask(id)](const auto& values) {
        return extent_over(rows, [&](std::uint32_t i) { return values[i]; });
      };
      const auto& [cpu, memory] = leaves[id];
      return summary{over(cpu.share), over(cpu.unit), over(memory.share), over(memory.unit)};
    });
  }

  std::vector<leaf> leaves;
  block_summaries<summary> summaries;

private:
  cpu_and_memory& reserved_on(row_id row) {
    if (row >= reserved_.size()) {
      reserved_.resize(row + 1);
      leaves.resize(std::max(leaves.size(), leaves_for(reserved_.size())));
    }
    return reserved_[row];
  }

  std::vector<cpu_and_memory> reserved_;
};

class load_scanner final : public scanner {
public:
  load_scanner(const load_columns& columns, load_formula formula, cpu_and_memory estimate,
               instruction_set set)
    : columns_(columns), formula_(formula), cpu_(static_cast<double>(estimate.cpu)),
      memory_(static_cast<double>(estimate.memory)), set_(set) {}

  score_range bounds(block rows) const override {
    const auto& has = columns_.summaries[rows];
    const auto level_at = [&](double extent<double>::*end) {
      return formula_.level(
        {has.cpu.*end + cpu_ * has.cpu_unit.*end, has.memory.*end + memory_ * has.memory_unit.*end});
    };
    return formula_.within({level_at(&extent<double>::lowest), level_at(&extent<double>::highest)});
  }

  void read(leaf_id leaf, row_mask wanted, leaf_values& scores) const override {
    for_rows(set_, wanted,
             [&own = columns_.leaves[leaf], &scores, formula = formula_, cpu = cpu_,
              memory = memory_](std::size_t i) {
               scores[i] = formula.at(formula.level({own.cpu.share[i] + cpu * own.cpu.unit[i],
                                                     own.memory.share[i] + memory * own.memory.unit[i]}));
             });
  }

private:
  const load_columns& columns_;
  load_formula formula_;
  double cpu_;
  double memory_;
  instruction_set set_;
};

} // namespace

scanner_ptr scan_loads(const node_table& nodes, load_formula formula, cpu_and_memory estimate,
                       instruction_set set) {
  auto& columns = nodes.index<load_columns>();
  columns.summarise(nodes.present());
  return std::make_unique<load_scanner>(columns, formula, estimate, set);
}

} // namespace usher::plugins
