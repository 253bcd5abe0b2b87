#pragma once

#include "usher/config/profiles.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/test/support/graceful.hpp"
#include "usher/test/support/queues.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

namespace usher::test {

/// A whole scheduler on GPU nodes that queues share. It is called `volcano` too, and it keeps the statuses
/// that are written.
struct shared_cluster : rig {
  shared_cluster(int nodes, std::vector<model::object_ptr> queues, const plugins::features& enabled = {})
    : rig(profiles(enabled)) {
    answer = [this](const model::write& what) {
      if (const auto* call = std::get_if<model::api_call>(&what))
        store_status(*call);
      return cluster.apply(what);
    };
    std::ranges::copy(volcano_markers(), std::back_inserter(queues));
    edit({.nodes = gpu_nodes(nodes), .objects = std::move(queues)});
  }

  static plugins::profiles_ptr profiles(const plugins::features& enabled = {}) {
    return build_profiles(
      configuration_of("profiles: [{schedulerName: default-scheduler}, {schedulerName: volcano}]"),
      plugins::built_in_plugins(enabled), enabled);
  }

  /// Then it lets every back-off end.
  void change(const messages::edit_cluster& edits) {
    edit(edits);
    pass(std::chrono::seconds{11});
  }
  void submit(std::string_view job, std::string_view queue, int minimum, int pods, int gpus_each = 1,
              std::string_view spec = {}) {
    change(
      {.pods = tasks_of(job, pods, gpu_request(gpus_each), spec), .objects = {a_job(job, minimum, queue)}});
  }
  void end(std::string_view job, int pods) {
    messages::edit_cluster edits;
    for (int i = 0; i < pods; ++i)
      edits.deleted_pods.push_back(fmt::format("default/{}-{}", job, i));
    change(edits);
  }

  /// How many pods whose names begin so are on nodes.
  int running(std::string_view prefix) const {
    int count = 0;
    for (const auto& row : as_watched().rows())
      count +=
        std::ranges::count_if(row.pods, [&](const auto& each) { return each.pod->name.starts_with(prefix); });
    return count;
  }
  double share_of(const char* queue) {
    return measure().of(model::metrics::queue_share, {queue, std::string{gpu_resource}}).value;
  }
  /// As JSON. `part` is a JSON pointer.
  std::string group_status(std::string_view name, std::string_view part = "/phase") const {
    return status_at(fmt::format("namespaces/default/podgroups/{}", name), part);
  }
  std::string status_at(const std::string& path, std::string_view part) const {
    const auto found = statuses.find("/apis/scheduling.volcano.sh/v1beta1/" + path);
    return found == statuses.end() ? "unwritten" : boost::json::serialize(found->second.at_pointer(part));
  }

  void store_status(const model::api_call& call) {
    const auto status = (statuses[call.path] = boost::json::parse(call.body).at("status"));
    const auto name = call.path.substr(call.path.rfind('/') + 1);
    if (const auto* shown = as_watched().find({model::resource::volcano_groups, "default", name})) {
      auto group = shown->as<model::pod_group>();
      const auto text = boost::json::serialize(status);
      group.status =
        a_job(name, 1, "default", "", text.substr(1, text.size() - 2))->as<model::pod_group>().status;
      cluster.edit({.objects = {std::make_shared<const model::object>(
                      model::object{shown->key, group, shown->uid, shown->version + '1'})}});
    }
  }

  std::map<std::string, boost::json::value> statuses;
};

} // namespace usher::test
