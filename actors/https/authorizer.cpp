#include "usher/actors/https/authorizer.hpp"

#include "usher/actors/https/certificates.hpp"
#include "usher/model/formats/field.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

bool has(const std::vector<std::string>& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

std::string first_header(const http_request& request, const std::vector<std::string>& names) {
  for (const auto& name : names)
    if (const auto values = request.header(name); !values.empty() && !values.front().empty())
      return values.front();
  return "";
}

identity named_by(const front_proxy& proxy, const http_request& request) {
  identity who{first_header(request, proxy.username_headers), first_header(request, proxy.uid_headers)};
  for (const auto& name : proxy.group_headers)
    std::ranges::move(request.header(name), std::back_inserter(who.groups));
  for (const auto& prefix : proxy.extra_prefixes)
    for (const auto& [name, value] : request.headers)
      if (name.starts_with(lower_case(prefix)))
        who.extra[percent_decoded(name.substr(prefix.size()))].push_back(value);
  return who;
}

std::string bearer_token(const http_request& request) {
  constexpr std::string_view scheme = "bearer ";
  const auto value = first_header(request, {"authorization"});
  return lower_case(value.substr(0, scheme.size())) == scheme ? value.substr(scheme.size()) : "";
}

identity signed_in(identity who) {
  if (!has(who.groups, "system:authenticated") && !has(who.groups, "system:unauthenticated") &&
      who.name != "system:anonymous")
    who.groups.emplace_back("system:authenticated");
  return who;
}

bool is_among(const std::vector<std::string>& patterns, std::string_view path) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    const auto own = pattern.starts_with('/') ? path : path.substr(1);
    return pattern.ends_with('*') ? own.starts_with(pattern.substr(0, pattern.size() - 1)) : own == pattern;
  });
}

http_response unreviewed() {
  return http_response::refusal(500, "InternalError", "the API server could not be asked for permission");
}

} // namespace

void authorizer::receive(request_id id, http_request request, model::instant now) {
  visit caller{id, std::move(request)};
  // Authorities that are not too old serve while they are looked up again, as the API server may hang.
  if (!caller.request.certificates.empty() && looked_up_at_ && now - *looked_up_at_ < 5min) {
    caller.results.try_emplace(review::kind::authorities);
    if (auto again = review::of_authorities();
        now - *looked_up_at_ >= 10s && waiting_.try_emplace(again.fingerprint()).second)
      out_.reviews.push_back(std::move(again));
  }
  judge(std::move(caller), now);
}

void authorizer::receive(const review& asked, access_result result, model::instant now) {
  if (!result.problem.empty())
    log_.warning("cannot check a caller of the HTTPS port at {}: {}", asked.call.path, result.problem);
  else if (asked.about == review::kind::authorities)
    of_cluster_ = result.authorities;
  if (asked.about == review::kind::authorities)
    looked_up_at_ = now;

  const auto key = asked.fingerprint();
  if (memory_.size() >= max_remembered)
    std::erase_if(
      memory_, [&](const auto& each) { return each.second.until <= now || !each.second.result.is_granted; });
  if (memory_.size() < max_remembered)
    memory_[key] = {result, now + lifetime_of(asked.about, result)};
  const auto callers = waiting_.extract(key);
  for (auto& caller : callers.mapped()) {
    caller.results[asked.about] = result;
    judge(std::move(caller), now);
  }
}

void authorizer::judge(visit caller, model::instant now) {
  for (;;) {
    auto found = authenticate(caller);
    if (auto* who = std::get_if<identity>(&found)) {
      const auto pod = explain_api::pod_in(caller.request.path);
      found = pod ? authorize_for_pod(caller, std::move(*who), *pod) : authorize(caller, std::move(*who));
    }
    if (auto* needed = std::get_if<review>(&found)) {
      const auto key = needed->fingerprint();
      if (const auto known = memory_.find(key); known != memory_.end() && now < known->second.until) {
        caller.results[needed->about] = known->second.result;
        continue;
      }
      if (waiting_.contains(key) || waiting_.size() < max_reviews) {
        if (!waiting_.contains(key))
          out_.reviews.push_back(std::move(*needed));
        waiting_[key].push_back(std::move(caller));
        return;
      }
      found = http_response::refusal(429, "TooManyRequests", "too many callers are being checked; try again");
    }
    auto* refusal = std::get_if<http_response>(&found);
    out_.rulings.push_back({caller.id, std::move(caller.request),
                            refusal != nullptr ? std::optional{std::move(*refusal)} : std::nullopt});
    return;
  }
}

/// The first credential that holds decides. If there are some and none holds, the caller is not let in even
/// as anonymous.
authorizer::finding authorizer::authenticate(const visit& caller) const {
  const auto& request = caller.request;
  bool has_failed = false;
  if (!request.certificates.empty()) {
    if (needs_lookup() && !caller.results.contains(review::kind::authorities))
      return review::of_authorities();
    const auto& proxy = sources_.proxy_ca ? settings_.proxy : of_cluster_.proxy;
    const auto proxy_ca = sources_.proxy_ca ? sources_.proxy_ca() : of_cluster_.proxies;
    if (!proxy_ca.empty()) {
      const auto subject = verify_client(request.certificates, proxy_ca);
      has_failed =
        !subject || !(proxy.allowed_names.empty() || has(proxy.allowed_names, subject->common_name));
      if (auto who = named_by(proxy, request); !has_failed && !who.name.empty())
        return signed_in(std::move(who));
    }
    if (const auto ca = sources_.client_ca ? sources_.client_ca() : of_cluster_.clients; !ca.empty()) {
      if (auto subject = verify_client(request.certificates, ca); subject && !subject->common_name.empty())
        return signed_in({.name = subject->common_name, .groups = subject->organizations});
      has_failed = true;
    }
  }
  if (const auto token = bearer_token(request); !token.empty() && sources_.reviews_tokens) {
    const auto reviewed = caller.results.find(review::kind::token);
    if (reviewed == caller.results.end() &&
        std::ranges::all_of(token, [](char c) { return c > ' ' && c < 0x7F; }))
      return review::of_token(token);
    if (reviewed != caller.results.end() && reviewed->second.is_granted)
      return signed_in(reviewed->second.who);
    has_failed = true;
  }
  if (has_failed)
    return http_response::refusal(401, "Unauthorized", "Unauthorized");
  return identity{.name = "system:anonymous", .groups = {"system:unauthenticated"}};
}

authorizer::finding authorizer::authorize(const visit& caller, identity who) const {
  const auto& path = caller.request.path;
  const auto verb = lower_case(caller.request.method);
  if (has(who.groups, "system:masters") || is_among(settings_.open_paths, path))
    return who;
  if (const auto reviewed = caller.results.find(review::kind::access); reviewed != caller.results.end()) {
    if (reviewed->second.is_granted)
      return who;
    if (!reviewed->second.problem.empty())
      return unreviewed();
  } else if (sources_.reviews_access) {
    return review::of_access(who, verb, path);
  }
  return http_response::refusal(
    403, "Forbidden",
    fmt::format("forbidden: User {} cannot {} path {}", model::quoted(who.name), verb, model::quoted(path)));
}

/// Nothing here knows whether the pod exists, so a refusal cannot tell.
authorizer::finding authorizer::authorize_for_pod(visit& caller, identity who,
                                                  const explain_api::pod_name& pod) const {
  if (has(who.groups, "system:masters")) {
    caller.request.sees_all_namespaces = true;
    return who;
  }
  const auto own = caller.results.find(review::kind::access);
  if (own == caller.results.end() && sources_.reviews_access)
    return review::of_getting_pod(who, pod.namespace_name, pod.name);
  if (own != caller.results.end() && !own->second.problem.empty())
    return unreviewed();
  if (own == caller.results.end() || !own->second.is_granted)
    return http_response::refusal(
      403, "Forbidden",
      fmt::format(
        R"(pods "{}" is forbidden: User {} cannot get resource "pods" in API group "" in the namespace "{}")",
        pod.name, model::quoted(who.name), pod.namespace_name));
  const auto wide = caller.results.find(review::kind::wide_access);
  if (wide == caller.results.end())
    return review::of_listing_all_pods(who);
  caller.request.sees_all_namespaces = wide->second.is_granted;
  return who;
}

bool authorizer::needs_lookup() const {
  return sources_.reviews_tokens && !settings_.skips_lookup && !(sources_.client_ca && sources_.proxy_ca);
}

model::duration authorizer::lifetime_of(review::kind about, const access_result& result) const {
  if (about == review::kind::authorities || !result.problem.empty())
    return 0s;
  return about == review::kind::token ? settings_.token_lifetime
         : result.is_granted          ? settings_.allowance_lifetime
                                      : settings_.refusal_lifetime;
}

} // namespace usher::actors
