#include "usher/explain/cluster/disruption_budgets.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

budget_spec decode_budget_spec(const field& source) {
  const auto spec = source["spec"];
  const auto status = source["status"];
  budget_spec result{
    {resource::disruption_budgets, namespace_of(source), source["metadata"]["name"].string()}};
  if (spec["selector"])
    result.selector = decode_label_selector(spec["selector"]);
  if (spec["minAvailable"])
    result.min_available = portion::of(spec["minAvailable"], {});
  if (spec["maxUnavailable"])
    result.max_unavailable = portion::of(spec["maxUnavailable"], {});
  result.always_evicts_unhealthy = spec["unhealthyPodEvictionPolicy"].text() == "AlwaysAllow";
  const auto allowed = status["disruptionsAllowed"];
  const bool is_stale = status["observedGeneration"] &&
                        status["observedGeneration"].integer() < source["metadata"]["generation"].integer();
  if (allowed && !is_stale)
    result.allowed = allowed.integer();
  return result;
}

void disruption_budgets::index() {
  by_label_.clear();
  for (std::size_t i = 0; i < all_.size(); ++i) {
    const auto& [key, selector] = std::tie(all_[i].spec.key, all_[i].spec.selector);
    if (!selector)
      continue;
    const auto pair = std::ranges::find_if(selector->requirements, [](const requirement& each) {
      return each.op == selector_operator::in && each.values.size() == 1;
    });
    by_label_[pair == selector->requirements.end()
                ? key.namespace_name
                : fmt::format("{} {}={}", key.namespace_name, pair->key, pair->values.front())]
      .push_back(i);
  }
}

std::vector<std::size_t> disruption_budgets::positions_for(const pod& subject) const {
  std::vector<std::size_t> found;
  const auto add = [&](const std::string& key) {
    if (const auto entry = by_label_.find(key); entry != by_label_.end())
      std::ranges::copy_if(entry->second, std::back_inserter(found), [&](std::size_t i) {
        const auto& selector = all_[i].spec.selector;
        return selector && selector->matches(subject.labels);
      });
  };
  if (all_.empty())
    return found;
  add(subject.namespace_name);
  for (const auto& [key, value] : subject.labels)
    add(fmt::format("{} {}={}", subject.namespace_name, key, value));
  return found;
}

void disruption_budgets::put(std::span<const budget_spec> added) {
  if (added.empty())
    return;
  std::unordered_map<object_key, std::size_t> positions;
  for (std::size_t i = 0; i < all_.size(); ++i)
    positions[all_[i].spec.key] = i;
  std::set<std::size_t> fresh;
  for (const auto& each : added) {
    const auto [entry, is_new] = positions.try_emplace(each.key, all_.size());
    auto& own = is_new ? all_.emplace_back() : all_[entry->second];
    unpublished_.insert(entry->second);
    if (is_new || own.spec.selector != each.selector) {
      own = {};
      fresh.insert(entry->second);
    }
    own.spec = each;
  }
  index();
  for (pod_id id = 0; !fresh.empty() && id < cluster_.pods().size(); ++id)
    for (const auto i : positions_for(*cluster_[id].pod))
      if (fresh.contains(i))
        count(all_[i], id);
  for (const auto i : fresh) {
    auto& own = all_[i];
    const auto [pods, allowed] = figures_of(own);
    if (own.spec.allowed && *own.spec.allowed != allowed)
      own.unseen = *own.spec.allowed - (pods.healthy - pods.desired);
  }
}

void disruption_budgets::count(budget& into, pod_id id) {
  const auto& record = cluster_[id];
  record.is_ready() ? void(into.healthy.insert(id)) : void(into.healthy.erase(id));
  const bool has_changed = record.is_gone ? into.selected.erase(id) > 0 : into.selected.insert(id).second;
  const auto* owner = has_changed ? controllers_.owners().owner_of(id) : nullptr;
  if (owner != nullptr && !record.is_gone)
    ++into.owners[*owner];
  else if (owner != nullptr && into.owners[*owner]-- <= 1)
    into.owners.erase(*owner);
}

void disruption_budgets::notice(pod_id id) {
  for (const auto i : positions_for(*cluster_[id].pod)) {
    count(all_[i], id);
    unpublished_.insert(i);
  }
}

/// A share, and `maxUnavailable`, go by the scale of the pods' controllers. If one has none, nothing is
/// allowed.
disruption_budgets::figures disruption_budgets::figures_of(const budget& subject) {
  const auto& [least, most_down] = std::tie(subject.spec.min_available, subject.spec.max_unavailable);
  const auto healthy = static_cast<std::int64_t>(subject.healthy.size()) + subject.unseen;
  auto expected = subject.selected.size();
  if (most_down || (least && least->is_percent)) {
    expected = 0;
    for (const auto& [owner, count] : subject.owners) {
      const auto scale = controllers_.scale_of(owner);
      if (!scale)
        return {{0, healthy}, 0};
      expected += *scale;
    }
  }
  const auto desired =
    static_cast<std::int64_t>(most_down ? expected - std::min(expected, most_down->rounded_up(expected))
                              : least   ? least->rounded_up(expected)
                                        : 0);
  const bool has_terms = (expected > 0 && (least || most_down)) || subject.unseen != 0;
  return {{desired, healthy}, has_terms ? std::max<std::int64_t>(0, healthy - desired) : 0};
}

void disruption_budgets::publish() {
  for (const auto i : std::exchange(unpublished_, {})) {
    const auto& spec = all_[i].spec;
    const disruption_budget now{spec.selector.value_or(label_selector{}),
                                static_cast<std::int32_t>(figures_of(all_[i]).allowed),
                                {},
                                !spec.selector};
    const auto stored = cluster_.objects().find(spec.key);
    if (stored && stored->as<disruption_budget>() != now) {
      auto changed = std::make_shared<object>(*stored);
      changed->content = now;
      cluster_.put(changed);
    }
  }
}

std::vector<std::string> disruption_budgets::covering(const pod& subject) const {
  std::vector<std::string> names;
  for (const auto i : positions_for(subject))
    names.push_back(all_[i].spec.key.full_name());
  return names;
}

std::optional<std::string> disruption_budgets::why_not_evicted(pod_id id) {
  const auto& record = cluster_[id];
  const auto positions = positions_for(*record.pod);
  if (positions.empty())
    return std::nullopt;
  if (positions.size() > 1)
    return "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";
  const auto& own = all_[positions.front()];
  const auto [pods, allowed] = figures_of(own);
  if (allowed > 0 || (!record.is_ready() && (own.spec.always_evicts_unhealthy ||
                                             (pods.desired > 0 && pods.healthy >= pods.desired))))
    return std::nullopt;
  return fmt::format("The disruption budget {} {}", own.spec.key.name,
                     pods.desired > 0
                       ? fmt::format("needs {} healthy pods and has {} currently", pods.desired, pods.healthy)
                       : "allows no disruption");
}

std::map<std::string, disruption_budgets::shortfall> disruption_budgets::shortfalls(const pod* of) {
  std::map<std::string, shortfall> found;
  const auto add = [&](const budget& each) {
    if (const auto pods = figures_of(each).pods; pods.healthy < pods.desired)
      found[each.spec.key.full_name()] = pods;
  };
  if (of != nullptr)
    for (const auto i : positions_for(*of))
      add(all_[i]);
  else
    for (const auto& each : all_)
      if (!each.selected.empty())
        add(each);
  return found;
}

} // namespace usher::model
