#include "usher/explain/workloads/template_identity.hpp"

#include "usher/explain/manifests/schema.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace usher::model {

namespace json = boost::json;

namespace {

constexpr std::string_view restart_annotation = "kubectl.kubernetes.io/restartedAt";

/// What the server fills in, or leaves out as a zero value, as JSON.
constexpr auto template_defaults = std::to_array<std::pair<std::string_view, std::string_view>>({
  {"apiVersion", R"("v1")"},
  {"defaultMode", "420"},
  {"divisor", R"("0")"},
  {"dnsPolicy", R"("ClusterFirst")"},
  {"expirationSeconds", "3600"},
  {"failureThreshold", "3"},
  {"hostIPC", "false"},
  {"hostNetwork", "false"},
  {"hostPID", "false"},
  {"hostPort", "0"},
  {"initialDelaySeconds", "0"},
  {"path", R"("/")"},
  {"periodSeconds", "10"},
  {"protocol", R"("TCP")"},
  {"readOnly", "false"},
  {"schedulerName", R"("default-scheduler")"},
  {"scheme", R"("HTTP")"},
  {"stdin", "false"},
  {"stdinOnce", "false"},
  {"successThreshold", "1"},
  {"terminationGracePeriodSeconds", "30"},
  {"terminationMessagePath", R"("/dev/termination-log")"},
  {"terminationMessagePolicy", R"("File")"},
  {"timeoutSeconds", "1"},
  {"tty", "false"},
  {"volumeMode", R"("Filesystem")"},
});

/// What the server or a controller adds to a stored template.
constexpr auto added_to_templates = std::to_array<std::string_view>(
  {"batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name", "controller-uid", "job-name",
   "pod-template-hash", restart_annotation, "rollouts-pod-template-hash"});

/// FNV-1a, which is the same on every machine.
std::uint32_t digest_of_text(std::string_view text, std::uint32_t hash = 2'166'136'261) {
  for (const char c : text)
    hash = (hash ^ static_cast<unsigned char>(c)) * 16'777'619;
  return hash;
}

std::string_view text_at(const json::object& parent, std::string_view key) {
  const auto* found = parent.if_contains(key);
  return found != nullptr && found->is_string() ? std::string_view{found->get_string()} : "";
}

bool is_default(std::string_view key, const json::value& value, const json::object& parent) {
  if (value.is_structured())
    return false;
  const auto text = text_at(parent, key);
  if (key == "imagePullPolicy" || key == "pullPolicy") {
    const auto image = text_at(parent, key == "pullPolicy" ? "reference" : "image");
    const auto last = image.substr(image.rfind('/') + 1);
    return text == (last.find(':') == last.npos || last.ends_with(":latest") ? "Always" : "IfNotPresent");
  }
  if (key == "restartPolicy")
    return text == "Always" && parent.contains("containers");
  if (key == "serviceAccount")
    return parent.contains("serviceAccountName");
  const auto known = std::ranges::find(template_defaults, key, [](const auto& each) { return each.first; });
  return std::ranges::count(added_to_templates, key) > 0 ||
         (known != template_defaults.end() && json::serialize(value) == known->second);
}

/// Zero for a value that says nothing. `left_out` are the keys that do not count.
std::uint32_t digest_of_value(const json::value& value, std::span<const std::string_view> left_out,
                              bool is_amount = false) {
  std::uint32_t sum = 0;
  if (const auto* members = value.if_object()) {
    for (const auto& each : *members) {
      const std::string_view key = each.key();
      if (is_default(key, each.value(), *members) || std::ranges::count(left_out, key) > 0)
        continue;
      const bool has_amounts = key == "requests" || key == "limits" || key == "sizeLimit" || key == "divisor";
      if (const auto own = digest_of_value(each.value(), left_out, is_amount || has_amounts))
        sum += digest_of_text(key == "serviceAccount" ? "serviceAccountName" : key, own);
    }
  } else if (const auto* items = value.if_array()) {
    for (const auto& each : *items)
      sum = digest_of_text(std::to_string(digest_of_value(each, left_out)), sum + 1);
  } else if (!value.is_null()) {
    const auto text = value.is_string() ? std::string{value.get_string()} : json::serialize(value);
    const auto amount = is_amount ? quantity::parse(text) : std::nullopt;
    sum = text.empty() ? 0 : digest_of_text(amount ? std::to_string(amount->milli()) : text);
  }
  return sum;
}

void find_templates(const field& place, std::string_view key, std::vector<field>& into) {
  const auto* value = place.json();
  if (value != nullptr && value->is_array())
    for (const auto& each : place.items())
      find_templates(each, key, into);
  if (value == nullptr || !value->is_object())
    return;
  const auto has_image = [](const json::value& each) {
    return each.is_object() && each.get_object().contains("image");
  };
  const auto is_pod_spec = [&](const json::value* spec) {
    const auto* list =
      spec != nullptr && spec->is_object() ? spec->get_object().if_contains("containers") : nullptr;
    return list != nullptr && list->is_array() &&
           (key.ends_with("emplate") || std::ranges::any_of(list->get_array(), has_image));
  };
  if (is_pod_spec(value->get_object().if_contains("spec")) || is_pod_spec(value) ||
      key.ends_with("odTemplate"))
    into.push_back(place);
  else
    for (const auto& [name, member] : place.members())
      find_templates(member, name, into);
}

struct whole_digests {
  std::uint32_t whole = 0, restart = 0;
};

whole_digests digests_of(const document& source) {
  whole_digests sums;
  for (const auto& each : pod_templates_in(source)) {
    sums.whole += digest_of_value(*each.json(), {});
    json::error_code absent;
    if (const auto* when =
          each.json()->find_pointer("/metadata/annotations/kubectl.kubernetes.io~1restartedAt", absent))
      sums.restart += digest_of_value(*when, {});
  }
  return sums;
}

bool has_the_same_templates(const whole_digests& own, const json::value& part) {
  const auto kept = digests_of({field{part}});
  return own.whole == kept.whole && own.restart == kept.restart;
}

} // namespace

std::vector<field> pod_templates_in(const document& source) {
  std::vector<field> found;
  for (const auto& [name, member] : source.object.members())
    if (name != "metadata" && name != "status")
      find_templates(member, name, found);
  return found;
}

template_identity template_identity::of(const document& source, const field& model, bool is_pruned) {
  // Snapshots of earlier formats lack these two.
  constexpr std::array<std::string_view, 2> not_always_kept{"annotations", "activeDeadlineSeconds"};
  template_identity result{digest_of_value(scheduling_part_of_template(model), not_always_kept)};
  const auto saved = source.object["metadata"]["annotations"][template_digest_annotation].text();
  std::uint64_t both = 0;
  const bool has_saved = std::from_chars(saved.begin(), saved.end(), both, 16).ec == std::errc{};
  // A manifest may have been copied from a snapshot, with its digest, and then been given more fields.
  if (const auto own = is_pruned ? whole_digests{} : digests_of(source);
      !is_pruned && !(has_saved && has_the_same_templates(own, scheduling_part_of(source, {})))) {
    result.whole = own.whole;
    result.restart = own.restart;
  } else if (has_saved) {
    result.whole = static_cast<std::uint32_t>(both);
    result.restart = static_cast<std::uint32_t>(both >> 32);
  }
  return result;
}

bool template_identity::is_kept_by(const template_identity& applied) const {
  return placement == applied.placement &&
         (!whole || !applied.whole ||
          (whole == applied.whole && (applied.restart == 0 || restart == applied.restart)));
}

json::value stored_part_of(const document& source, const name_set& annotations, bool is_wanted) {
  auto part = scheduling_part_of(source, annotations);
  if (!is_workload_kind(source.kind))
    return part;
  const auto own = digests_of(source);
  if (is_wanted || !has_the_same_templates(own, part))
    mapping_at(mapping_at(part, "metadata"), "annotations")
      .as_object()
      .emplace(template_digest_annotation, fmt::format("{:x}", std::uint64_t{own.restart} << 32 | own.whole));
  return part;
}

} // namespace usher::model
