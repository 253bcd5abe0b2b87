#include "usher/explain/admission/limit_ranges.hpp"

#include "usher/model/words.hpp"

#include <boost/json/value.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace usher::model {

namespace {

/// Gathers what is out of bounds, and the changes that would bring it within.
class bounds_check {
public:
  /// `subject` is such as `the container main`. A claim has only requests.
  void check(const std::string& range, const field& limit, const std::string& subject,
             const amount_map& requests, const amount_map* limits) {
    const auto type = limit["type"].text();
    const auto out_of_bounds = [&](std::string_view bound, const std::string& resource, std::int64_t amount,
                                   std::string_view side, const std::optional<std::int64_t>& found) {
      const auto wanted = amount_text(resource, amount);
      messages_.push_back(fmt::format("{}imum {} usage per {} is {}{}", bound, resource, type, wanted,
                                      found
                                        ? fmt::format(", but {} is {}", side, amount_text(resource, *found))
                                        : fmt::format(".  No {} is specified", side)));
      to_object_.push_back(fmt::format("give {} a {} {} of at {} {}", subject, resource, side,
                                       bound == "min" ? "least" : "most", wanted));
      to_range_.push_back(
        fmt::format("drop the {} of {} per {} from the LimitRange {}", bound, resource, type, range));
    };
    for (const auto& [resource, least] : decode_amount_map(limit["min"]))
      if (const auto request = amount_in(requests, resource); request.value_or(-1) < least)
        out_of_bounds("min", resource, least, "request", request);
    for (const auto& [resource, most] : decode_amount_map(limit["max"]))
      if (const auto top = amount_in(limits != nullptr ? *limits : requests, resource); !top || *top > most)
        out_of_bounds("max", resource, most, limits != nullptr ? "limit" : "request", top);
    for (const auto& [resource, ratio] : limit["maxLimitRequestRatio"].members()) {
      const auto request = amount_in(requests, resource).value_or(0);
      const auto top = limits != nullptr ? amount_in(*limits, resource).value_or(0) : request;
      if (request > 0 && top > 0 && int128{top} * 1000 <= int128{request} * ratio.amount().milli())
        continue;
      const auto most = static_cast<double>(ratio.amount().milli()) / 1000;
      messages_.push_back(fmt::format(
        "{} max limit to request ratio per {} is {}, but {}", resource, type, most,
        request == 0 ? "no request is specified or request is 0"
        : top == 0
          ? "no limit is specified or limit is 0"
          : fmt::format("provided ratio is {:f}", static_cast<double>(top) / static_cast<double>(request))));
      to_object_.push_back(
        fmt::format("give {} a {} limit of at most {} times its request", subject, resource, most));
      to_range_.push_back(
        fmt::format("drop the ratio of {} per {} from the LimitRange {}", resource, type, range));
    }
  }

  std::optional<refusal> result() const {
    if (messages_.empty())
      return std::nullopt;
    const auto all = [](std::vector<std::string> parts, std::string_view between) {
      parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
      return fmt::to_string(fmt::join(parts, between));
    };
    return refusal{
      "LimitRanger", all(messages_, ", "), {all(to_object_, ", and "), all(to_range_, ", and ")}};
  }

private:
  static std::optional<std::int64_t> amount_in(const amount_map& amounts, std::string_view resource) {
    const auto found = amounts.find(resource);
    return found == amounts.end() ? std::nullopt : std::optional{found->second};
  }

  std::vector<std::string> messages_, to_object_, to_range_;
};

amount_map as_map(const resource_list& amounts) {
  amount_map found;
  amounts.for_each([&](std::string_view name, std::int64_t amount) { found.emplace(name, amount); });
  return found;
}

std::optional<refusal> check_requests_against_limits(std::span<const container_facts> containers) {
  for (const auto& each : containers)
    for (const auto& [resource, limit] : each.limits)
      if (const auto request = each.requests.at(resource); request > limit)
        return refusal{
          "Validation",
          fmt::format("the request of the container {}, {}, must be less than or equal to {} limit of {}",
                      each.name, amount_text(resource, request), resource, amount_text(resource, limit)),
          {fmt::format("give the container {} a {} limit of at least {}", each.name, resource,
                       amount_text(resource, request))}};
  return std::nullopt;
}

} // namespace

void limit_ranges::add(const document& source) {
  for (const auto& limit : source.object["spec"]["limits"].items()) {
    limit["type"].text();
    for (const auto* key : {"default", "defaultRequest", "min", "max", "maxLimitRequestRatio"})
      decode_amount_map(limit[key]);
  }
  all_[namespace_of(source.object)].insert_or_assign(source.object["metadata"]["name"].string(),
                                                     source.kept());
}

/// A container's own limit stands in for its request before any LimitRange is looked at.
void limit_ranges::give_defaults(boost::json::value& pod) const {
  const auto ranges = all_.find(namespace_of(field{pod}));
  if (ranges == all_.end())
    return;
  for (const auto* list : {"containers", "initContainers"}) {
    for (auto& container : list_at(mapping_at(pod, "spec"), list).as_array()) {
      if (!container.is_object())
        continue;
      auto& resources = mapping_at(container, "resources");
      mapping_at(resources, "limits");
      auto& requests = mapping_at(resources, "requests");
      auto& limits = resources.at("limits");
      fill_amounts(requests, field{limits});
      for (const auto& [name, range] : ranges->second) {
        for (const auto& limit : range.object["spec"]["limits"].items()) {
          if (limit["type"].text() != "Container")
            continue;
          for (const auto* key : {"default", "max"})
            fill_amounts(limits, limit[key]);
          for (const auto* key : {"defaultRequest", "default", "max", "min"})
            fill_amounts(requests, limit[key]);
        }
      }
    }
  }
}

std::optional<refusal> limit_ranges::check(const pod& added,
                                           std::span<const container_facts> containers) const {
  const auto ranges = all_.find(added.namespace_name);
  if (auto invalid = check_requests_against_limits(containers); invalid || ranges == all_.end())
    return invalid;
  bounds_check bounds;
  const auto limits = as_map(added.limits);
  for (const auto& [name, range] : ranges->second) {
    for (const auto& limit : range.object["spec"]["limits"].items()) {
      if (limit["type"].text() == "Pod")
        bounds.check(name, limit, "the pod", as_map(added.spec.uses.request), &limits);
      if (limit["type"].text() == "Container")
        for (const auto& each : containers)
          bounds.check(name, limit, "the container " + each.name, each.requests, &each.limits);
    }
  }
  return bounds.result();
}

std::optional<refusal> limit_ranges::check(const object& claim) const {
  const auto ranges = all_.find(claim.key.namespace_name);
  const auto* wanted = std::get_if<volume_claim>(&claim.content);
  if (ranges == all_.end() || wanted == nullptr)
    return std::nullopt;
  bounds_check bounds;
  for (const auto& [name, range] : ranges->second)
    for (const auto& limit : range.object["spec"]["limits"].items())
      if (limit["type"].text() == "PersistentVolumeClaim")
        bounds.check(name, limit, "the claim " + claim.key.name, {{"storage", wanted->bytes.value_or(0)}},
                     nullptr);
  return bounds.result();
}

} // namespace usher::model
