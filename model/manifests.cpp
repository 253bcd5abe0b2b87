#include "usher/model/manifests.hpp"

#include "usher/model/json_parser.hpp"
#include "usher/model/list_splitter.hpp"
#include "usher/model/text_file.hpp"
#include "usher/model/yaml.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace usher::model {
namespace json = boost::json;
namespace {

constexpr std::size_t max_yaml_bytes = 256 << 20;
constexpr auto workload_kinds = std::to_array<std::string_view>(
  {"CronJob", "DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"});

/// Any version of the right API group will do, but not a namesake from another.
std::optional<resource> watched_kind(std::string_view api_version, std::string_view kind) {
  const auto group_of = [](std::string_view version) { return version.substr(0, version.find('/') + 1); };
  const auto found = resource_named("", kind);
  const bool fits =
    found && (api_version.empty() || group_of(api_version) == group_of(names_of(*found).api_version));
  return fits ? found : std::nullopt;
}

/// The watched kind that was meant by a spelling such as `namespace` or `Pods`.
std::optional<std::string_view> meant_kind(std::string_view api_version, std::string_view spelling) {
  for (const auto& names : all_resources)
    if (boost::iequals(spelling, names.kind) || boost::iequals(spelling, names.plural))
      return watched_kind(api_version, names.kind) ? std::optional{names.kind} : std::nullopt;
  return std::nullopt;
}

class manifest_reader {
public:
  explicit manifest_reader(pod_rules rules) : rules_(std::move(rules)) {}

  void read(const std::string& path) {
    path_ = path;
    saw_list_ = false;
    position_ = 0;
    text_file file{path};
    if (looks_like_json(file.peek()))
      read_json(file);
    else
      for (const auto& document : parse_yaml(file.read_all(max_yaml_bytes)))
        add_document(field{document});
    if (position_ == 0 && !saw_list_)
      throw input_error{"holds no objects; give it a List, or Nodes and Pods"};
  }

  manifests finish() {
    for (auto& waiting : awaiting_admission_)
      within(waiting.place, [&] { result_.pods[waiting.index] = admit(waiting.object); });
    if (default_priority_)
      for (const auto index : without_priority_)
        result_.pods[index] = with_priority(*result_.pods[index], *default_priority_);
    for (const auto& each : result_.pods)
      imply_namespace(each->namespace_name);
    return std::move(result_);
  }

private:
  /// A pod that names a class, which may come later in the input.
  struct unadmitted_pod {
    std::string place;
    std::size_t index;
    json::value object;
  };

  struct priority_class {
    std::int32_t value = 0;
    bool may_preempt = true;
  };

  static pod_ptr with_priority(pod changed, priority_class priority) {
    changed.spec.priority = priority.value;
    changed.spec.may_preempt &= priority.may_preempt;
    return std::make_shared<const pod>(std::move(changed));
  }

  /// A later one replaces an earlier one, as when both are applied.
  void put(object value) {
    const auto [entry, is_new] = positions_.try_emplace(value.key, result_.objects.size());
    (is_new ? result_.objects.emplace_back() : result_.objects[entry->second]) =
      std::make_shared<const object>(std::move(value));
  }

  void imply_namespace(const std::string& name) {
    if (object_key key{resource::namespaces, "", name}; !positions_.contains(key))
      put({std::move(key), namespace_labels{{{std::string{namespace_name_label}, name}}}});
  }

  void read_json(text_file& file) {
    list_splitter splitter;
    std::vector<std::string> kindless; // Their list's kind says what they are, and it may follow them.
    const auto on_item = [&](std::string_view text) {
      const auto item = within(fmt::format("object {}", position_ + 1), [&] { return parser_.parse(text); });
      if (item["kind"])
        add_document(item);
      else
        kindless.emplace_back(text);
    };
    for (auto piece = file.read(); !piece.empty(); piece = file.read()) {
      for (auto rest = splitter.feed(piece, on_item); splitter.finished();
           rest = splitter.feed(rest, on_item)) {
        const auto envelope = parser_.parse(splitter.envelope());
        const auto kind = item_kind(envelope);
        add_document(envelope);
        for (const auto& text : std::exchange(kindless, {}))
          add_document(parser_.parse(text), kind);
        splitter = {};
      }
    }
    if (splitter.started())
      throw input_error{fmt::format("ends in the middle of object {}; is it cut short?", position_ + 1)};
  }

  /// `Pod` for a PodList.
  static std::string item_kind(const field& list) {
    const auto kind = list["kind"].text();
    return std::string{kind.ends_with("List") ? kind.substr(0, kind.size() - 4) : ""};
  }

  void add_document(const field& document, const std::string& implied_kind = {}) {
    if (document["kind"].text().ends_with("List")) {
      saw_list_ = true;
      for (const auto& item : document["items"].items())
        add_document(item, item_kind(document));
      return;
    }
    std::string place = fmt::format("object {}", ++position_);
    try {
      const auto kind = document["kind"].string(implied_kind);
      if (kind.empty())
        document["kind"].required_string();
      if (const auto name = document["metadata"]["name"].text(); !name.empty())
        place = fmt::format("{} {}", kind, quoted(name));
      add_object(field{*document.json()}, kind, place);
    } catch (const input_error& error) {
      throw input_error{place + ": " + error.what()};
    }
  }

  void add_object(const field& object, const std::string& kind, const std::string& place) {
    if (kind == "Node") {
      result_.nodes.push_back(std::make_shared<const node>(decode_node(object, rules_.kept)));
      claim(node_names_, result_.nodes.back()->name, "appears twice; keep one of the two");
    } else if (kind == "Pod") {
      add_pod(object, place);
    } else if (kind == "PriorityClass") {
      const priority_class value{object["value"].integer_in(INT32_MIN, INT32_MAX),
                                 decode_may_preempt(object["preemptionPolicy"])};
      priorities_[object["metadata"]["name"].required_string()] = value;
      if (object["globalDefault"].boolean())
        default_priority_ = value;
    } else if (kind == "RuntimeClass") {
      const auto* overhead = object["overhead"]["podFixed"].json();
      overheads_[object["metadata"]["name"].required_string()] = overhead != nullptr ? *overhead : nullptr;
    } else if (const auto watched = watched_kind(object["apiVersion"].text(), kind)) {
      put(decode_object(object, *watched, rules_.kept));
    } else if (kind == "LimitRange") {
      warn("the default requests of a LimitRange are not applied", place);
    } else if (const auto meant = meant_kind(object["apiVersion"].text(), kind)) {
      object["kind"].fail(fmt::format("{} is not a kind; write {}", quoted(kind), *meant));
    }
    // What has a status comes from a cluster, where the controllers have done their part.
    if (std::ranges::count(workload_kinds, kind) > 0 && !object["status"]["observedGeneration"])
      warn("only Pods are scheduled, and none are made for workloads", place);
    if (kind == "PodDisruptionBudget" && !object["status"]["disruptionsAllowed"])
      warn("a PodDisruptionBudget with no status.disruptionsAllowed allows none", place);
  }

  void warn(std::string_view caveat, const std::string& example) {
    if (std::ranges::none_of(result_.caveats, [&](const auto& line) { return line.starts_with(caveat); }))
      result_.caveats.push_back(fmt::format("{}; see {}", caveat, example));
  }

  void add_pod(const field& object, const std::string& place) {
    const auto index = result_.pods.size();
    const auto& added = *result_.pods.emplace_back(std::make_shared<const pod>(decode_pod(object, rules_)));
    claim(pod_names_, added.full_name(), "appears twice; keep one of the two");
    claim(uids_, added.uid, "has the metadata.uid of another pod; remove the uid");

    const auto spec = object["spec"];
    if (added.awaits_node() && added.spec.images.empty())
      spec["containers"].fail("is missing; give the pod a container");
    // Admission always sets a priority, so a pod that has one has been through it.
    if (spec["priority"])
      return;
    if (spec["priorityClassName"].text().empty())
      without_priority_.push_back(index);
    if (!spec["priorityClassName"].text().empty() || !spec["runtimeClassName"].text().empty())
      awaiting_admission_.push_back(
        {path_ + ": " + place, index, json::value(*object.json(), json::storage_ptr{})});
  }

  pod_ptr admit(json::value& object) {
    const auto runtime = field{object}["spec"]["runtimeClassName"].string();
    if (const auto overhead = overheads_.find(runtime); overhead != overheads_.end())
      object.at("spec").as_object().emplace("overhead", overhead->second);
    else if (!runtime.empty())
      warn("a RuntimeClass that is not in the input adds no overhead", quoted(runtime));
    auto admitted = decode_pod(field{object}, rules_);
    const auto name = field{object}["spec"]["priorityClassName"];
    const auto priority = priorities_.find(name.string());
    if (priority == priorities_.end() && !name.text().empty())
      name.fail(quoted(name.text()) + " is not in the input; add that PriorityClass, or set spec.priority");
    return with_priority(std::move(admitted),
                         priority == priorities_.end() ? priority_class{} : priority->second);
  }

  static void claim(std::unordered_set<std::string>& taken, const std::string& name, const char* problem) {
    if (!taken.insert(name).second)
      throw input_error{problem};
  }

  pod_rules rules_;
  json_parser parser_;
  manifests result_;
  std::string path_;
  std::size_t position_ = 0;
  bool saw_list_ = false;
  std::unordered_set<std::string> node_names_, pod_names_, uids_;
  std::unordered_map<object_key, std::size_t> positions_; ///< In `result_.objects`.
  std::map<std::string, priority_class> priorities_{{"system-cluster-critical", {2'000'000'000}},
                                                    {"system-node-critical", {2'000'001'000}}};
  std::optional<priority_class> default_priority_;
  std::map<std::string, json::value> overheads_;
  std::vector<unadmitted_pod> awaiting_admission_;
  std::vector<std::size_t> without_priority_;
};

} // namespace

manifests read_manifests(std::span<const std::string> paths, pod_rules rules) {
  rules.apply_defaults = true;
  manifest_reader reader{std::move(rules)};
  for (const auto& path : paths)
    within(path, [&] { reader.read(path); });
  return reader.finish();
}

} // namespace usher::model
