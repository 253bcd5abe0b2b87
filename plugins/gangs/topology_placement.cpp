#include "usher/plugins/gangs/topology_placement.hpp"

#include <fmt/format.h>

#include <map>

namespace usher::plugins {
namespace {

/// The rows with each value of the keys that gangs have lately used.
class rows_by_label final : public table_index {
public:
  using rows_by_value = std::map<std::string, std::vector<row_id>>;

  const rows_by_value& of(const std::string& key, const node_table& cluster) {
    if (keys_.size() == most_keys && !keys_.contains(key))
      keys_.clear();
    const auto [entry, is_new] = keys_.try_emplace(key);
    if (is_new)
      for (const auto& row : cluster.rows())
        if (const auto* value = row.node ? find_label(row.node->labels, key) : nullptr)
          entry->second[*value].push_back(row.row);
    return entry->second;
  }

  void node_changed(const node_info& row, const model::node* before) override {
    if (before == nullptr || !row.node || before->labels != row.node->labels)
      keys_.clear();
  }

private:
  static constexpr std::size_t most_keys = 16;

  std::map<std::string, rows_by_value> keys_;
};

domains_result undetermined(const std::string& reason) {
  return {verdict::unresolvable("cannot determine domain for already scheduled pods: " + reason)};
}

/// Its values of the required keys, from the outermost. Nothing if it lacks one.
std::optional<std::vector<std::string>> place_of(const node_info& row, const model::group_terms& terms) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i <= terms.outer_keys.size(); ++i) {
    const auto& key = i < terms.outer_keys.size() ? terms.outer_keys[i] : terms.topology_key;
    const auto* value = row.node ? find_label(row.node->labels, key) : nullptr;
    if (value == nullptr)
      return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

/// Racks of different blocks may have one name.
void add_by_outer_keys(const domain& whole, const model::group_terms& terms,
                       const std::optional<std::vector<std::string>>& taken, std::vector<domain>& into) {
  std::map<std::vector<std::string>, std::vector<const node_info*>> parts;
  for (const auto* row : whole.nodes)
    if (const auto place = place_of(*row, terms); place && (!taken || place == taken))
      parts[*place].push_back(row);
  for (auto& [values, nodes] : parts) {
    auto& path = into.emplace_back(domain{whole.label, std::move(nodes)}).paths.emplace_back();
    for (std::size_t i = 0; i < terms.outer_keys.size(); ++i)
      path.push_back({terms.outer_keys[i], values[i]});
  }
}

} // namespace

domains_result topology_placement::generate_domains(const gang& who, const node_table& cluster) const {
  const auto& terms = who.terms();
  const auto& key = terms.topology_key;
  if (key.empty())
    return {verdict::skip()};
  std::optional<std::vector<std::string>> taken;
  for (const auto& [pod, row] : who.placed) {
    auto place = place_of(*row, terms);
    if (!place)
      return undetermined("no topology domain found for pod " + pod->full_name());
    if (taken && taken != place)
      return undetermined(fmt::format("more than 1 domain found for pod group: {}, {}",
                                      fmt::join(std::min(*taken, *place), "/"),
                                      fmt::join(std::max(*taken, *place), "/")));
    taken = std::move(place);
  }

  domains_result result;
  for (const auto& [value, rows] : cluster.index<rows_by_label>().of(key, cluster)) {
    if (taken && value != taken->back())
      continue;
    domain whole{{key, value}};
    whole.nodes.reserve(rows.size());
    for (const auto row : rows)
      whole.nodes.push_back(&cluster.rows()[row]);
    if (terms.outer_keys.empty())
      result.domains.push_back(std::move(whole));
    else
      add_by_outer_keys(whole, terms, taken, result.domains);
  }
  if (result.domains.empty())
    result.verdict = verdict::unresolvable(
      fmt::format("no feasible placements found: no node has the label {}{}{}",
                  fmt::join(terms.outer_keys, ", "), terms.outer_keys.empty() ? "" : " and ", key));
  return result;
}

} // namespace usher::plugins
