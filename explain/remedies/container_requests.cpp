#include "usher/explain/remedies/container_requests.hpp"

#include "usher/model/words.hpp"

#include <fmt/core.h>

#include <numeric>

namespace usher::explain {

namespace {

using model::container_role;

constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::size_t most_init_containers_inferred = 8;

void add_to_list(model::resource_list& list, std::string_view resource, std::int64_t amount) {
  const auto wanted = amount > 0 ? model::saturating_add(list[resource], amount) : list[resource] + amount;
  model::resource_list changed;
  list.for_each([&](std::string_view name, std::int64_t each) {
    if (name != resource)
      changed.add(name, each);
  });
  if (wanted > 0)
    changed.add(resource, wanted);
  list = std::move(changed);
}

/// As `model::peak_of`, for one resource.
std::int64_t peak_with(std::span<const container_role> roles, std::span<const std::int64_t> amounts) {
  std::int64_t running = 0, sidecars = 0, peak = 0;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] == container_role::init)
      peak = std::max(peak, model::saturating_add(sidecars, amounts[i]));
    else
      running = model::saturating_add(running, amounts[i]);
    if (roles[i] == container_role::sidecar)
      sidecars = model::saturating_add(sidecars, amounts[i]);
  }
  return std::max(running, peak);
}

bool is_counted_in_bytes(std::string_view resource) {
  return model::amount_text(resource, mebibyte) == "1Mi";
}

/// A request is lowered by a multiple of this.
std::int64_t step_for(std::string_view resource) {
  if (constexpr std::string_view prefix = "hugepages-"; resource.starts_with(prefix)) {
    const auto size = resource.substr(prefix.size(), resource.size() - prefix.size() - 2);
    const auto unit = resource.ends_with("Gi") ? 1024 * mebibyte : resource.ends_with("Mi") ? mebibyte : 1024;
    return std::max(mebibyte,
                    std::clamp<std::int64_t>(model::parse_integer(size).value_or(1), 1, mebibyte) * unit);
  }
  return is_counted_in_bytes(resource) ? mebibyte : 1;
}

/// Exactly, which `with_unit` is not for 1.37Gi.
std::string cut_text(const std::string& resource, std::int64_t cut) {
  return is_counted_in_bytes(resource) && cut % (1024 * mebibyte) != 0
           ? fmt::format("{}Mi {}", cut / mebibyte, resource)
           : model::with_unit(resource, cut);
}

/// The first number below `end` that passes, or `end`. All that follow it have to pass too.
std::int64_t first_that(std::int64_t end, auto passes) {
  std::int64_t first = 0;
  while (first < end) {
    if (const auto middle = std::midpoint(first, end); passes(middle))
      end = middle;
    else
      first = middle + 1;
  }
  return first;
}

} // namespace

container_requests::container_requests(const request& asked, const model::pod& pod)
  : total_(pod.spec.uses.request) {
  if (pod.uid == asked.pod->uid)
    containers_ = asked.containers;
  // What is scored leaves out a request for the pod as a whole.
  total_.for_each([&](std::string_view name, std::int64_t amount) {
    if (model::is_pod_level_resource(name) && pod.spec.scored_request[name] < amount)
      pod_level_.emplace_back(name);
  });
  if (!containers_.empty() && asked.container_roles.size() == containers_.size())
    possible_roles_ = {asked.container_roles};
  else
    infer_roles();
  if (possible_roles_.empty()) {
    containers_ = {{"", total_}};
    possible_roles_ = {{container_role::main}};
    pod_level_.clear();
  }
}

/// The init containers come first or last. The choices that leave the least to be overhead win.
void container_requests::infer_roles() {
  double least_overhead = std::numeric_limits<double>::infinity();
  const auto consider = [&](const roles& choice) {
    double overhead = 0;
    bool adds_up = true;
    total_.for_each([&](std::string_view name, std::int64_t amount) {
      const auto peak = peak_with(choice, of_containers(name));
      adds_up = adds_up && peak <= amount;
      overhead += static_cast<double>(amount - peak) / static_cast<double>(amount);
    });
    if (!adds_up || overhead > least_overhead)
      return;
    if (overhead < std::exchange(least_overhead, overhead))
      possible_roles_.clear();
    possible_roles_.push_back(choice);
  };
  const auto size = containers_.size();
  for (std::size_t count = 0; count < size && count <= most_init_containers_inferred; ++count) {
    for (std::size_t sidecars = 0; sidecars < std::size_t{1} << count; ++sidecars) {
      for (const auto first : {std::size_t{0}, size - count}) {
        roles choice(size, container_role::main);
        for (std::size_t i = 0; i < count; ++i)
          choice[first + i] = (sidecars >> i & 1) != 0 ? container_role::sidecar : container_role::init;
        consider(choice);
      }
    }
  }
}

container_requests::amounts container_requests::of_containers(std::string_view resource) const {
  amounts all;
  all.reserve(containers_.size());
  for (const auto& [name, requests] : containers_)
    all.push_back(requests[resource]);
  return all;
}

bool container_requests::is_pod_level(const std::string& resource) const {
  return std::ranges::count(pod_level_, resource) > 0;
}

container_requests::amounts container_requests::amounts_of(const std::string& resource) const {
  return is_pod_level(resource) ? amounts{total_[resource]} : of_containers(resource);
}

std::string container_requests::place_of(const std::string& resource, std::size_t container) const {
  const auto& name = containers_[container].first;
  return is_pod_level(resource) ? " in the pod's own resources"
         : name.empty()         ? ""
                                : " in the container " + name;
}

/// The most that it can come to. A request for the whole pod cannot be below that of its containers.
std::int64_t container_requests::total_with(const std::string& resource, const amounts& changed) const {
  const auto present = of_containers(resource);
  std::int64_t most = 0;
  for (const auto& each : possible_roles_) {
    const auto peak = peak_with(each, present);
    const auto overhead = std::max<std::int64_t>(0, total_[resource] - peak);
    most = std::max(most, is_pod_level(resource) ? std::max(changed.front(), peak)
                                                 : model::saturating_add(peak_with(each, changed), overhead));
  }
  return most;
}

std::int64_t container_requests::set(const std::string& resource, const amounts& changed) {
  const auto rise = total_with(resource, changed) - total_[resource];
  for (std::size_t i = 0; i < changed.size() && !is_pod_level(resource); ++i)
    add_to_list(containers_[i].second, resource, changed[i] - containers_[i].second[resource]);
  add_to_list(total_, resource, rise);
  return rise;
}

void container_requests::rename(const std::string& resource, const std::string& meant) {
  const auto move_in = [&](model::resource_list& list) {
    add_to_list(list, meant, list[resource]);
    add_to_list(list, resource, -list[resource]);
  };
  move_in(total_);
  for (auto& [name, requests] : containers_)
    move_in(requests);
}

/// From the largest container if that is enough. Otherwise all that are above some amount come down to it.
std::optional<container_requests::amounts>
container_requests::cut_to(const std::string& resource, std::int64_t most, std::int64_t step) const {
  const auto present = amounts_of(resource);
  const auto steps_in = [&](std::size_t i) { return (present[i] + step - 1) / step; };
  const auto cut_least = [&](amounts& changed, std::size_t i) {
    const auto steps = first_that(steps_in(i), [&](std::int64_t count) {
      changed[i] = present[i] - count * step;
      return total_with(resource, changed) <= most;
    });
    changed[i] = present[i] - steps * step;
    return steps < steps_in(i);
  };
  std::vector<std::size_t> largest_first(present.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::stable_sort(largest_first, std::greater{}, [&](std::size_t i) { return present[i]; });
  for (const auto i : largest_first)
    if (auto changed = present; cut_least(changed, i))
      return changed;

  const auto capped = [&](std::int64_t steps) {
    auto changed = present;
    for (std::size_t i = 0; i < changed.size(); ++i)
      changed[i] -= std::max<std::int64_t>(0, steps_in(i) - steps) * step;
    return changed;
  };
  const auto too_many = first_that(steps_in(largest_first.front()), [&](std::int64_t steps) {
    return total_with(resource, capped(steps)) > most;
  });
  if (too_many <= 1)
    return std::nullopt;
  auto changed = capped(too_many - 1);
  for (const auto i : largest_first)
    if (changed[i] < present[i])
      cut_least(changed, i);
  return changed;
}

std::optional<plugins::edit> container_requests::smaller_by(const plugins::shortfall& lack) const {
  const auto& resource = lack.resource;
  const auto wanted = total_[resource];
  const auto present = amounts_of(resource);
  if (lack.amount >= wanted || std::max(wanted, std::ranges::max(present)) > model::boundless / 2)
    return std::nullopt;
  const auto changed = cut_to(resource, wanted - lack.amount, step_for(resource));
  if (!changed)
    return std::nullopt;
  std::vector<std::string> cuts;
  for (std::size_t i = 0; i < present.size(); ++i)
    if ((*changed)[i] < present[i])
      cuts.push_back(cut_text(resource, present[i] - (*changed)[i]) + " less" + place_of(resource, i));
  const auto total = total_with(resource, *changed);
  return plugins::edit::to_pod(
    fmt::format("request {}, for {} in all", model::listed(cuts, cuts.size()),
                model::amount_text(resource, total)),
    1 + 2 * static_cast<double>(wanted - total) / static_cast<double>(wanted),
    [resource, rise = total - wanted](model::pod& pod) { add_to_request(pod, resource, rise); });
}

void add_to_request(model::pod& pod, std::string_view resource, std::int64_t amount) {
  auto& spec = pod.spec;
  add_to_list(spec.uses.request, resource, amount);
  add_to_list(spec.scored_request, resource, amount);
  if (resource == "cpu" || resource == "memory") {
    auto& padded = resource == "cpu" ? spec.uses.padded.cpu : spec.uses.padded.memory;
    padded = std::max<std::int64_t>(0, padded + amount);
  }
}

} // namespace usher::explain
