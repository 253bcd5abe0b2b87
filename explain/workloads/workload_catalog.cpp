#include "usher/explain/workloads/workload_catalog.hpp"

#include <boost/json/value.hpp>

#include <algorithm>

namespace usher::model {

void workload_catalog::add(document source) {
  const auto name = workload_name::of(source);
  for (const auto& above : {parent_of(source), template_source_of(source)})
    if (above)
      dependants_.emplace(*above, name);
  source.from.text = nullptr;
  all_.insert_or_assign(name, std::move(source));
}

const document* workload_catalog::find(const workload_name& name) const {
  const auto found = all_.find(name);
  return found == all_.end() ? nullptr : &found->second;
}

std::vector<spec_ptr> workload_catalog::specs_of(const workload_name& name) const {
  const auto found = all_.find(name);
  try {
    if (found != all_.end())
      return model::specs_of(
        found->second, [this](const auto& other) { return find(other); }, true);
  } catch (const input_error&) { // Such as for one with only a selector. Its pods are copied instead.
    return {};
  }
  return {};
}

spec_ptr workload_catalog::spec_of(const workload_name& id) const {
  for (auto& each : specs_of({id.kind, id.namespace_name, id.name}))
    if (each->id == id)
      return each;
  return nullptr;
}

std::vector<workload_name> workload_catalog::names() const {
  std::vector<workload_name> found;
  found.reserve(all_.size());
  for (const auto& [name, unused] : all_)
    found.push_back(name);
  return found;
}

std::vector<workload_name> workload_catalog::dependants_of(const workload_name& name) const {
  std::vector<workload_name> found;
  for (auto [each, end] = dependants_.equal_range(name); each != end; ++each)
    found.push_back(each->second);
  return found;
}

std::optional<workload_name> parent_of(const document& source) {
  const auto owner = controller_of(source.object);
  if (!owner)
    return std::nullopt;
  return workload_name{(*owner)["kind"].string(), namespace_of(source.object), (*owner)["name"].string()};
}

autoscaler decode_autoscaler(const field& source) {
  const auto spec = source["spec"];
  const auto target = spec["scaleTargetRef"];
  const auto least = read_count(spec["minReplicas"], 1);
  return {{target["kind"].string(), namespace_of(source), target["name"].string()},
          least,
          std::max(least, static_cast<std::size_t>(spec["maxReplicas"].integer_in(0, INT32_MAX)))};
}

} // namespace usher::model
