#include "usher/plugins/devices/extended_resources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace usher::plugins {
namespace {

using model::device_class;
using model::extended_request;
using model::resource;

/// The claims for extended resources, by the uid of their pod and then by name.
class claims_by_pod final : public table_index {
public:
  void object_changed(const object_change& what) override {
    if (is_for_a_pod(what.before))
      claims_.erase({what.before->controller_uid, what.key().name});
    if (is_for_a_pod(what.after))
      claims_[{what.after->controller_uid, what.key().name}] = what.after;
  }

  std::vector<model::object_ptr> of(const model::pod& pod) const {
    std::vector<model::object_ptr> found;
    for (auto each = claims_.lower_bound({pod.uid, ""});
         each != claims_.end() && each->first.first == pod.uid; ++each)
      if (each->second->key.namespace_name == pod.namespace_name)
        found.push_back(each->second);
    return found;
  }

private:
  static bool is_for_a_pod(const model::object_ptr& any) {
    const auto* claim = content_of<model::resource_claim>(any);
    return claim != nullptr && claim->is_for_extended_resources;
  }

  std::map<std::pair<model::pod_uid, std::string>, model::object_ptr> claims_;
};

std::string request_name(const extended_request& of) {
  return fmt::format("container-{}-request-{}", of.container_number, of.resource_number);
}

/// Adds the requests and the mappings for one resource.
class resource_writer {
public:
  resource_writer(const backed_resource& backed, extended_claim_spec& into) : backed_(backed), into_(into) {}

  void write(std::span<const extended_request> wanted, bool lends) {
    std::vector<const extended_request*> owners;
    std::vector<const extended_request*> borrowers;
    for (const auto& each : wanted)
      if (each.resource == backed_.name)
        (lends && each.ends_early ? borrowers : owners).push_back(&each);
    for (const auto* each : owners) {
      request(*each, each->amount);
      map(*each, *each);
    }

    std::vector<loan> loans;
    loans.reserve(borrowers.size());
    for (const auto* each : borrowers)
      loans.push_back(loan_for(*each, owners));
    const auto neediest = std::ranges::max_element(loans, {}, &loan::shortfall);
    if (neediest != loans.end() && neediest->shortfall > 0)
      request(*neediest->borrower, neediest->shortfall);
    for (const auto& [borrower, lenders, shortfall] : loans) {
      for (const auto* each : lenders)
        map(*borrower, *each);
      if (shortfall > 0)
        map(*borrower, *neediest->borrower);
    }
  }

private:
  struct loan {
    const extended_request* borrower = nullptr;
    std::vector<const extended_request*> lenders;
    std::int64_t shortfall = 0;
  };

  static loan loan_for(const extended_request& borrower, std::span<const extended_request* const> owners) {
    loan result{&borrower, {}, borrower.amount};
    for (const auto* each : owners) {
      if (result.shortfall > 0 && each->container_number > borrower.container_number) {
        result.lenders.push_back(each);
        result.shortfall -= each->amount;
      }
    }
    return result;
  }

  void request(const extended_request& named_for, std::int64_t count) {
    into_.requests.emplace_back().choices.push_back(
      {.name = request_name(named_for), .class_name = backed_.device_class->key.name, .count = count});
  }

  void map(const extended_request& user, const extended_request& named_for) {
    into_.mappings.push_back({user.container, user.resource, request_name(named_for)});
  }

  const backed_resource& backed_;
  extended_claim_spec& into_;
};

} // namespace

model::object_ptr class_behind(const std::string& name, const object_table& objects) {
  if (name.starts_with(model::device_class_prefix))
    return objects[{resource::device_classes, "", name.substr(model::device_class_prefix.size())}];
  const auto rank = [](const model::object_ptr& of) {
    return std::pair{-of->as<device_class>().created_at, std::string_view{of->key.name}};
  };
  model::object_ptr best;
  for (const auto& [key, each] : objects.of(resource::device_classes))
    if (each->as<device_class>().extended_resource == name && (!best || rank(each) < rank(best)))
      best = each;
  return best;
}

std::vector<backed_resource> backed_resources_of(const model::pod& pod, const object_table& objects) {
  std::vector<backed_resource> found;
  if (objects.of(resource::device_classes).empty())
    return found;
  for (const auto& [name, amount] : pod.spec.uses.request.scalars)
    if (auto behind = model::may_be_devices(name) ? class_behind(name, objects) : nullptr)
      found.push_back({name, std::move(behind)});
  return found;
}

bool changes_backing(const model::pod& pod, const object_change& what) {
  if (what.key().kind != resource::device_classes)
    return false;
  const auto& request = pod.spec.uses.request;
  const auto is_requested = [&](const model::object_ptr& version) {
    return version && request[version->as<device_class>().extended_resource] > 0;
  };
  return is_requested(what.before) || is_requested(what.after) ||
         request[std::string{model::device_class_prefix} + what.key().name] > 0;
}

std::vector<model::object_ptr> extended_claims_of(const model::pod& pod, const node_table& cluster) {
  return cluster.index<claims_by_pod>().of(pod);
}

extended_claim_spec extended_claim_for(std::span<const extended_request> wanted,
                                       std::span<const backed_resource> backed, const model::node& node,
                                       bool lends) {
  extended_claim_spec spec;
  for (const auto& each : backed)
    if (each.needs_devices_on(node))
      resource_writer{each, spec}.write(wanted, lends);
  std::ranges::sort(
    spec.requests, {}, [](const auto& each) -> const auto& { return each.choices.front().name; });
  return spec;
}

std::string extended_claim_name(const model::pod& pod, std::uint64_t attempt) {
  constexpr std::size_t longest = 63;
  constexpr std::string_view letters = "bcdfghjklmnpqrstvwxz2456789";
  auto name = pod.name + "-extended-resources-";
  const std::size_t suffix =
    name.size() + 5 <= longest ? 5 : 13; // Thousands of replicas may share a cut stem.
  name.resize(std::min(name.size(), longest - suffix));
  auto chance = std::hash<std::string>{}(model::wire::encode(pod.uid, pod.resource_version, attempt));
  for (std::size_t i = 0; i < suffix; ++i, chance /= letters.size())
    name += letters[chance % letters.size()];
  return name;
}

} // namespace usher::plugins
