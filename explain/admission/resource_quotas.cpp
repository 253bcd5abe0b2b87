#include "usher/explain/admission/resource_quotas.hpp"

#include "usher/model/words.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace usher::model {

namespace {

bool reaches_other_namespaces(const pod& subject) {
  return std::ranges::any_of(subject.spec.affinity_terms, [&](const affinity_term& term) {
    return term.namespace_selector || term.namespaces != std::vector{subject.namespace_name};
  });
}

bool is_in_scope(const requirement& scope, const pod& subject, const pod_facts& facts) {
  const auto& request = subject.spec.uses.request;
  const bool is_best_effort =
    request.cpu == 0 && request.memory == 0 && subject.limits.cpu == 0 && subject.limits.memory == 0;
  if (scope.key == "PriorityClass")
    return scope.admits(facts.priority_class.empty() ? nullptr : &facts.priority_class);
  if (scope.key == "CrossNamespacePodAffinity")
    return reaches_other_namespaces(subject);
  return scope.key == (facts.has_deadline ? "Terminating" : "NotTerminating") ||
         scope.key == (is_best_effort ? "BestEffort" : "NotBestEffort");
}

bool covers_pod(const resource_quota& quota, const quota_demand& demand) {
  return demand.pod != nullptr && !demand.pod->finished &&
         std::ranges::all_of(
           quota.scopes, [&](const auto& scope) { return is_in_scope(scope, *demand.pod, *demand.facts); });
}

std::int64_t use_of(const pod& subject, std::string_view key) {
  constexpr std::string_view requests = "requests.", limits = "limits.";
  if (key.starts_with(limits))
    return is_scalar_resource(key.substr(limits.size())) ? 0 : subject.limits[key.substr(limits.size())];
  if (key.starts_with(requests))
    return subject.spec.uses.request[key.substr(requests.size())];
  return key == "count/pods" ? 1 : is_extended_resource(key) ? 0 : subject.spec.uses.request[key];
}

std::int64_t use_of(const object& subject, std::string_view key) {
  const auto& names = names_of(subject.key.kind);
  if (key == fmt::format("count/{}{}{}", names.plural, names.group().empty() ? "" : ".", names.group()))
    return std::holds_alternative<workload>(subject.content) && subject.key.kind != resource::services ? 0
                                                                                                       : 1;
  if (const auto* claim = std::get_if<volume_claim>(&subject.content)) {
    if (const auto own = claim->type.storage_class + ".storageclass.storage.k8s.io/"; key.starts_with(own))
      key.remove_prefix(own.size());
    return key == "requests.storage" ? claim->bytes.value_or(0) : key == names.plural ? 1 : 0;
  }
  std::int64_t devices = 0;
  if (const auto* claim = std::get_if<resource_claim>(&subject.content)) {
    for (const auto& request : claim->requests) {
      std::int64_t most = 0;
      for (const auto& each : request.choices)
        if (key == each.class_name + ".deviceclass.resource.k8s.io/devices")
          most = std::max(most, each.count.value_or(32)); // "All" counts as the most that a claim can get.
      devices += most;
    }
  }
  return subject.key.kind == resource::services && key == names.plural ? 1 : devices;
}

std::int64_t use_of(const quota_demand& demand, const resource_quota& quota, std::string_view key) {
  auto sum = covers_pod(quota, demand) ? use_of(*demand.pod, key) : 0;
  if (!quota.scopes.empty())
    return sum;
  for (const auto* each : demand.objects)
    sum = saturating_add(sum, use_of(*each, key));
  return saturating_add(sum,
                        !demand.counted.empty() && key == fmt::format("count/{}", demand.counted) ? 1 : 0);
}

std::string quota_text(std::string_view key, std::int64_t amount) {
  const auto has_side = key.starts_with("requests.") || key.starts_with("limits.");
  return amount_text(has_side ? key.substr(key.find('.') + 1) : key, amount);
}

/// A quota on cpu or memory takes only pods whose every container names an amount.
std::optional<refusal> check_specified(const resource_quota& quota,
                                       std::span<const container_facts> containers) {
  std::vector<std::string> lacks;
  for (const auto& [key, most] : quota.hard) {
    const auto resource = key.substr(key.find('.') + 1);
    std::vector<std::string> names;
    for (const auto& each : containers)
      if ((resource == "cpu" || resource == "memory") &&
          !(key.starts_with("limits.") ? each.limits : each.requests).contains(resource))
        names.push_back(each.name);
    if (!names.empty())
      lacks.push_back(fmt::format("{} for: {}", key, fmt::join(names, ",")));
  }
  if (lacks.empty())
    return std::nullopt;
  const auto all = fmt::to_string(fmt::join(lacks, "; "));
  return refusal{
    "ResourceQuota", fmt::format("failed quota: {}: must specify {}", quota.name, all), {"specify " + all}};
}

} // namespace

resource_quota decode_quota(const field& source) {
  const auto spec = source["spec"];
  resource_quota result{namespace_of(source),
                        source["metadata"]["name"].required_string(),
                        decode_amount_map(spec["hard"]),
                        {},
                        decode_amount_map(source["status"]["used"])};
  for (auto& name : spec["scopes"].strings())
    result.scopes.push_back({std::move(name), selector_operator::exists});
  for (const auto& each : spec["scopeSelector"]["matchExpressions"].items())
    result.scopes.push_back(
      {each["scopeName"].required_string(),
       static_cast<selector_operator>(each["operator"].one_of({"In", "NotIn", "Exists", "DoesNotExist"})),
       each["values"].strings()});
  return result;
}

void resource_quotas::put(std::span<const resource_quota> added, const census& count) {
  if (added.empty())
    return;
  resource_quotas counted;
  for (const auto& each : added)
    (counted.all_[each.namespace_name][each.name] = each).used.clear();
  count(counted);
  for (const auto& each : added) {
    auto& own = all_[each.namespace_name][each.name];
    const auto known = own.name.empty() ? each.used : own.scopes == each.scopes ? own.used : amount_map{};
    own = counted.all_[each.namespace_name][each.name];
    for (const auto& [key, amount] : known)
      if (own.hard.contains(key))
        own.used[key] = std::max(own.used[key], amount);
  }
}

std::optional<refusal> resource_quotas::check(const std::string& namespace_name,
                                              const quota_demand& wanted) const {
  if (!has_any_in(namespace_name))
    return std::nullopt;
  std::string message;
  std::vector<std::string> raises;
  for (const auto& [name, quota] : all_.at(namespace_name)) {
    if (covers_pod(quota, wanted) && wanted.facts->containers)
      if (auto unspecified = check_specified(quota, *wanted.facts->containers))
        return unspecified;
    std::vector<std::string> requested, used, limited;
    for (const auto& [key, most] : quota.hard) {
      const auto more = use_of(wanted, quota, key);
      const auto before = quota.used.contains(key) ? quota.used.at(key) : 0;
      if (more == 0 || saturating_add(before, more) <= most)
        continue;
      requested.push_back(key + '=' + quota_text(key, more));
      used.push_back(key + '=' + quota_text(key, before));
      limited.push_back(key + '=' + quota_text(key, most));
      raises.push_back(fmt::format("raise {} of the ResourceQuota {} by {}", key, name,
                                   quota_text(key, saturating_add(before, more) - most)));
    }
    if (message.empty() && !requested.empty())
      message = fmt::format("exceeded quota: {}, requested: {}, used: {}, limited: {}", name,
                            fmt::join(requested, ","), fmt::join(used, ","), fmt::join(limited, ","));
  }
  if (message.empty())
    return std::nullopt;
  return refusal{"ResourceQuota", std::move(message), {fmt::to_string(fmt::join(raises, ", and "))}};
}

void resource_quotas::charge(const std::string& namespace_name, const quota_demand& taken, int times) {
  if (!has_any_in(namespace_name))
    return;
  for (auto& [name, quota] : all_.at(namespace_name)) {
    for (const auto& [key, most] : quota.hard) {
      auto& used = quota.used[key];
      const auto amount = use_of(taken, quota, key);
      used = times > 0 ? saturating_add(used, amount) : std::max<std::int64_t>(0, used - amount);
    }
  }
}

std::map<std::string, std::string> resource_quotas::exceeded() const {
  std::map<std::string, std::string> found;
  for (const auto& [namespace_name, quotas] : all_) {
    for (const auto& [name, quota] : quotas) {
      for (const auto& [key, used] : quota.used) {
        if (used <= quota.hard.at(key))
          continue;
        auto& text = found[fmt::format("{}/{}", namespace_name, name)];
        text += fmt::format("{}{} is limited to {}, and {} is used", text.empty() ? "" : "; ", key,
                            quota_text(key, quota.hard.at(key)), quota_text(key, used));
      }
    }
  }
  return found;
}

} // namespace usher::model
