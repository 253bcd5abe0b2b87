#pragma once

#include "usher/model/formats/field.hpp"
#include "usher/plugins/indexes/resource_columns.hpp"

namespace usher::plugins {

/// The resources that a score is configured to look at.
class scored_resources {
public:
  /// One of them, with what the pod at hand requests of it.
  struct demand {
    std::string_view name;
    std::int32_t weight = 1;
    std::int64_t amount = 0;
  };

  /// Reads `[{name, weight}]`. An empty list stands for cpu and memory, and a weight of 0 for 1.
  scored_resources(const model::field& list, std::int32_t max_weight);

  /// Calls `visit(demand)` for each that counts. A scalar resource counts only if the pod requests it.
  template <class Visitor>
  void for_each(const model::resource_list& request, Visitor visit) const {
    for (const auto& each : entries_)
      if (const auto amount = request[each.name]; amount > 0 || !each.is_scalar)
        visit(demand{each.name, each.weight, amount});
  }

  /// What the pod requests of each: all that a score reads of it.
  std::vector<std::int64_t> amounts_in(const model::resource_list& request) const;

private:
  struct entry {
    std::string name;
    std::int32_t weight = 1;
    bool is_scalar = false;
  };

  std::vector<entry> entries_;
};

} // namespace usher::plugins
