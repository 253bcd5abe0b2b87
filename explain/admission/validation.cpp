#include "usher/explain/admission/validation.hpp"

#include "usher/model/labels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace usher::model {

namespace {

constexpr std::size_t longest_label = 63, longest_subdomain = 253;

bool is_dns_part(std::string_view text) {
  const auto is_allowed = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-'; };
  return !text.empty() && !text.starts_with('-') && !text.ends_with('-') &&
         std::ranges::all_of(text, is_allowed);
}

struct name_rule {
  std::size_t longest = longest_subdomain;
  bool has_dots = true;
  std::string_view reason; ///< For a limit that is not that of DNS.
};

name_rule rule_for(std::string_view kind) {
  if (kind == "StatefulSet" || kind == "LeaderWorkerSet")
    return {52, false, ", so that the label controller-revision-hash of its pods fits"};
  if (kind == "CronJob")
    return {52, true, ", so that the names of its Jobs fit"};
  if (kind == "Job")
    return {longest_label, true, ", as its pods have it in a label"};
  if (kind == "Service" || kind == "Namespace" || kind == "JobSet" || kind.ends_with("Job"))
    return {longest_label, false};
  return {};
}

void validate_name(const field& name, const name_rule& rule) {
  auto rest = name.text();
  if (rest.empty())
    return;
  if (rest.size() > rule.longest)
    name.fail(
      fmt::format("has {} characters; the API server allows {}{}", rest.size(), rule.longest, rule.reason));
  for (auto dot = rest.find('.'); rule.has_dots && dot != rest.npos && is_dns_part(rest.substr(0, dot));
       dot = rest.find('.'))
    rest.remove_prefix(dot + 1);
  if (!is_dns_part(rest))
    name.fail(
      fmt::format("the API server refuses {}; use lower-case letters and digits, with {} between them",
                  quoted(name.text()), rule.has_dots ? "- or ." : "-"));
}

void validate_labels(const field& labels) {
  for (const auto& [key, value] : labels.members()) {
    if (!is_qualified_name(key))
      value.fail(
        "the API server refuses this key; use up to 63 letters, digits, -, _ and ., after any DOMAIN/");
    if (!is_label_value(value.text()))
      value.fail(
        fmt::format("the API server refuses {}; use up to 63 letters and digits, with -, _ or . between them",
                    quoted(value.text())));
  }
}

} // namespace

void validate_metadata(const document& source) {
  const auto metadata = source.object["metadata"];
  validate_name(metadata["name"], rule_for(source.kind));
  validate_name(metadata["namespace"], rule_for("Namespace"));
  validate_labels(metadata["labels"]);
}

void validate_pod(const field& pod) {
  validate_labels(pod["metadata"]["labels"]);
  std::set<std::string_view> containers, volumes;
  for (const std::string_view list : {"initContainers", "containers", "volumes"}) {
    for (const auto& each : pod["spec"][list].items()) {
      const auto name = each["name"];
      validate_name(name, {longest_label, false});
      if (!name.text().empty() && !(list == "volumes" ? volumes : containers).insert(name.text()).second)
        name.fail(quoted(name.text()) + " appears twice; rename one of the two");
    }
  }
}

} // namespace usher::model
