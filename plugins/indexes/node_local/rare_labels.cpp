#include "usher/plugins/indexes/node_local/rare_labels.hpp"

#include "usher/plugins/indexes/node_local/sets_by_key.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

std::string label_pin(const std::string& key, const std::string& value) {
  return key + '=' + value;
}

} // namespace

std::optional<std::vector<std::string>> rare_labels::pins_of(const model::node_selector& nodes) const {
  if (!nodes.terms)
    return std::nullopt;
  const auto is_pin = [&](const model::requirement& each) {
    const auto is_common = [&](const std::string& value) {
      return common_.contains(label_pin(each.key, value));
    };
    return each.op == model::selector_operator::in && std::ranges::none_of(each.values, is_common);
  };
  std::vector<std::string> pins;
  for (const auto& [labels, names, malformed] : *nodes.terms) {
    if (const auto named = std::ranges::find_if(names, is_pin); named != names.end())
      std::ranges::transform(named->values, std::back_inserter(pins), name_pin);
    else if (const auto pin = std::ranges::find_if(labels.requirements, is_pin);
             pin != labels.requirements.end())
      for (const auto& value : pin->values)
        pins.push_back(label_pin(pin->key, value));
    else
      return std::nullopt;
  }
  return pins;
}

std::vector<std::string> rare_labels::pins_of(const model::node& node) const {
  std::vector<std::string> pins{name_pin(node.name)};
  for (const auto& [key, value] : node.labels)
    if (auto label = label_pin(key, value); !common_.contains(label))
      pins.push_back(std::move(label));
  return pins;
}

const std::set<row_id>& rare_labels::rows_with(const std::string& label) const {
  return set_at(rows_, label);
}

std::vector<std::string> rare_labels::node_changed(const node_info& row, const model::node* before) {
  if (before != nullptr)
    for (const auto& label : pins_of(*before))
      set_membership(rows_, label, row.row, false);
  std::vector<std::string> crowded;
  if (row.node)
    for (auto& label : pins_of(*row.node))
      if (auto& rows = rows_[label]; rows.insert(row.row).second && rows.size() > most_nodes_)
        crowded.push_back(std::move(label));
  count_common(row.node.get(), true);
  count_common(before, false);
  return crowded;
}

void rare_labels::count_common(const model::node* node, bool is_added) {
  if (node == nullptr)
    return;
  for (const auto& [key, value] : node->labels) {
    const auto found = common_.find(label_pin(key, value));
    if (found == common_.end())
      continue;
    is_added ? ++found->second : --found->second;
    if (found->second == 0)
      common_.erase(found);
  }
}

void rare_labels::make_common(const std::string& label) {
  common_[label] = rows_with(label).size();
  rows_.erase(label);
}

} // namespace usher::plugins
