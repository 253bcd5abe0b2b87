#include "usher/cli/commands/chosen_pod.hpp"

#include "usher/cli/flags/flag.hpp"
#include "usher/model/words.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>

namespace usher::cli {

namespace {

using model::input_error;

/// Empty if the word is none.
std::string_view kind_named(std::string_view word) {
  word = word.substr(0, word.find('.'));
  for (const auto& [kind, short_name] :
       std::initializer_list<std::pair<std::string_view, std::string_view>>{{"Pod", "po"},
                                                                            {"Deployment", "deploy"},
                                                                            {"ReplicaSet", "rs"},
                                                                            {"ReplicationController", "rc"},
                                                                            {"StatefulSet", "sts"},
                                                                            {"DaemonSet", "ds"},
                                                                            {"Job", "job"}})
    if (word == short_name || boost::iequals(word, kind) || boost::iequals(word, std::string{kind} + 's'))
      return kind;
  return {};
}

/// With no kind, a pod comes before a workload.
std::optional<chosen_pod> look_up(const model::manifests& cluster, std::string_view kind,
                                  std::string_view space, std::string_view name) {
  if (kind.empty() || kind == "Pod")
    for (const auto& each : cluster.pods)
      if (each->name == name && each->namespace_name == space)
        return chosen_pod{each};
  for (const auto& each : cluster.workloads)
    if (each.name == name && each.namespace_name == space && (kind.empty() || each.kind == kind))
      return chosen_pod{nullptr, &each};
  return std::nullopt;
}

chosen_pod only_pod(const tool_input& input) {
  const auto& cluster = input.cluster;
  std::vector<chosen_pod> found;
  std::vector<std::string> names;
  std::size_t made = 0;
  for (const auto& each : cluster.workloads) {
    made += each.made.size();
    if (!each.made.empty()) {
      found.push_back({nullptr, &each});
      names.push_back(each.text());
    }
  }
  const bool has_changes =
    input.is_live || std::ranges::any_of(cluster.origins, &model::pod_origin::is_applied);
  for (std::size_t i = 0; i < cluster.pods.size(); ++i) {
    const auto& [kept_by, is_applied] = cluster.origins[i];
    const bool is_made = made > 0 && is_applied && kept_by != model::pod_origin::owner::nobody;
    if (cluster.pods[i]->awaits_node() && !is_made && (is_applied || !has_changes)) {
      found.push_back({cluster.pods[i]});
      names.push_back(cluster.pods[i]->full_name());
    }
  }
  if (found.size() == 1)
    return found.front();
  for (std::size_t i = 0; found.empty() && i < cluster.pods.size(); ++i)
    if (cluster.pods[i]->awaits_node())
      names.push_back(cluster.pods[i]->full_name());
  throw input_error{names.empty() ? "name a pod; none is pending"
                                  : "name a pod; these are pending: " + model::listed(names, 5)};
}

std::string advice_on(const model::manifests& cluster, const std::string& space, const std::string& name) {
  std::vector<std::string_view> near;
  for (const auto& each : cluster.pods) {
    if (each->name == name && each->namespace_name != space)
      return fmt::format("did you mean {}?", model::quoted(each->full_name()));
    if (each->namespace_name == space)
      near.emplace_back(each->name);
  }
  for (const auto& each : cluster.workloads)
    if (each.namespace_name == space && each.name != name)
      near.emplace_back(each.name);
  return model::suggestion(name, near, "name one as NAMESPACE/NAME or KIND/NAME");
}

} // namespace

chosen_pod choose_pod(const tool_input& input, const std::string& typed) {
  const auto words = split(typed, '/');
  if (words.empty())
    return only_pod(input);
  const auto& name = words.back();
  const auto kind = words.size() > 1 ? kind_named(words[words.size() - 2]) : "";
  if (words.size() > 3 || (words.size() == 3 && kind.empty()))
    refuse(typed, "NAME, NAMESPACE/NAME or KIND/NAME");
  if (const auto found = words.size() == 2 ? look_up(input.cluster, "", words[0], name) : std::nullopt)
    return *found;
  const auto& space = words.size() == (kind.empty() ? 1U : 2U) ? input.home : words[0];
  if (const auto found = look_up(input.cluster, kind, space, name))
    return *found;
  throw input_error{
    fmt::format("the {} {} is not in the {}; {}", kind.empty() || kind == "Pod" ? "pod" : kind,
                model::quoted(space + '/' + name), input.is_live ? "cluster, or has finished" : "input",
                advice_on(input.cluster, space, name))};
}

} // namespace usher::cli
