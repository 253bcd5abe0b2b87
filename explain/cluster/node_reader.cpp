#include "usher/explain/cluster/node_reader.hpp"

#include <algorithm>

namespace usher::model {

void node_reader::add(const document& source, role as, const extras& kept) {
  last_template_ = nullptr;
  auto added = std::make_shared<const node>(decode_node(source.object, kept));
  auto& all = result_.stored.nodes;
  const auto [entry, is_new] = positions_.try_emplace(added->name, all.size());
  if (!is_new && as != role::change)
    throw input_error{"appears twice; keep one of the two"};
  if (!source.is_stored() && added->allocatable.pods == 0)
    warnings_.add("a Node with no pods in status.allocatable or status.capacity takes none", source);
  if (as == role::change)
    result_.applied.nodes.push_back(added);
  else if (added->whole.json().empty())
    last_template_ = added;
  (is_new ? all.emplace_back() : all[entry->second]) = std::move(added);
}

std::function<bool(const replica_fields&)> node_reader::replicas_of_last(const replica_fields& fields) {
  auto labels = fields.labels;
  std::ranges::sort(labels, {}, &label_view::key);
  if (!last_template_ || last_template_->name != fields.name ||
      last_template_->labels != label_set::of(labels))
    return nullptr;
  return [this, original = last_template_](const replica_fields& own) { return add_replica(*original, own); };
}

/// Whatever is wrong with it is left for `add` to report.
bool node_reader::add_replica(const node& original, const replica_fields& fields) {
  auto& all = result_.stored.nodes;
  if (!positions_.try_emplace(std::string{fields.name}, all.size()).second)
    return false;
  auto added = std::make_shared<node>(original);
  added->name = fields.name;
  added->labels = original.labels.with_all(fields.labels);
  all.push_back(std::move(added));
  return true;
}

} // namespace usher::model
