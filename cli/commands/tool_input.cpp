#include "usher/cli/commands/tool_input.hpp"

#include "usher/cli/commands/live_cluster.hpp"
#include "usher/cli/commands/supposed_changes.hpp"
#include "usher/cli/daemon/setup.hpp"
#include "usher/explain/cluster/cluster_builder.hpp"
#include "usher/explain/manifests/snapshot_contents.hpp"
#include "usher/plugins/extenders/extender_plugin.hpp"
#include "usher/plugins/rebalancing/rebalancing.hpp"

#include <fmt/format.h>

namespace usher::cli {

namespace {

using model::role;

/// Files with so many objects are a dump of a cluster, whether or not a node has come yet.
constexpr std::size_t most_manifests = 10'000;

/// Nothing unless the node is of a snapshot.
std::optional<config::kube_version> version_in(const model::document& node) {
  const auto saved = node.object["metadata"]["annotations"][version_annotation];
  if (!saved)
    return std::nullopt;
  return model::within(saved.path(), [&] { return config::kube_version::parse(saved.text()); });
}

/// How objects are decoded depends on the server's version. So the documents wait until it is known whether
/// there is a server to ask.
class reader {
public:
  reader(const options& given, model::logger log) : given_(given), log_(std::move(log)) {
    configs_.push_back(configuration_of(given, log_));
    if (!given.compared_config.empty()) {
      auto other = given;
      other.config_file = given.compared_config;
      other.policy_file.clear();
      configs_.push_back(configuration_of(other, {}));
    }
  }

  tool_input read() {
    const bool names_cluster = given_.files.empty() || !given_.kubeconfig.empty() || !given_.context.empty();
    if (given_.is_live.value_or(names_cluster))
      begin_live();
    auto listener = listener_for([&](const model::document& each) { add(each); });
    listener.last_template = [&](const model::replica_fields& fields) {
      return was_last_added_ ? builder_->last_template(fields) : std::nullopt;
    };
    model::read_files(given_.files, listener);
    if (!builder_ && !given_.is_live && live_cluster::is_configured(given_))
      begin_live();
    else if (!builder_)
      begin();
    add_waiting();
    model::read_files(given_.applied_files,
                      listener_for([&](const model::document& each) { builder_->add(each, role::change); }));
    for (auto& each : caveats_)
      builder_->warn(std::move(each));
    result_.cluster = builder_->finish();
    result_.cluster.has_change |= !given_.applied_files.empty();
    if (snapshot_contents_ && !result_.is_live)
      check_snapshot(*snapshot_contents_);
    if (result_.cluster.stored.nodes.empty() && !result_.is_live)
      result_.cluster.caveats.emplace_back("the files have no Node; add some with -f, or give --kubeconfig");
    add_supposed_changes(given_, result_);
    return std::move(result_);
  }

private:
  model::file_listener listener_for(model::document_handler on_document) {
    return {std::move(on_document), [this](std::string caveat) { caveats_.push_back(std::move(caveat)); },
            [this](std::size_t bytes, std::size_t total) {
              progress_.show("reading", bytes >> 20, total >> 20, "MiB");
            }};
  }

  /// Other files are applied to a snapshot, as they would be to its cluster.
  void add(const model::document& source) {
    if (model::snapshot_contents::is_record(source)) {
      (snapshot_contents_ ? *snapshot_contents_ : snapshot_contents_.emplace()).add_record(source);
      return;
    }
    if (!builder_ && source.kind == "Node") {
      const auto version = source.within([&] { return version_in(source); });
      snapshot_ = version ? source.from.file : "";
      prepare(version.value_or(config::kube_version{}));
      builder_->reads_snapshot = version.has_value();
      builder_->judges_change |= version && given_.files.size() > 1;
      if (!version)
        add_waiting();
      else if (!snapshot_contents_)
        snapshot_contents_.emplace();
    } else if (!builder_ && waiting_.size() == most_manifests) {
      begin();
    }
    if (given_.command == command::rebalance && !snapshot_.empty() && source.kind == "Pod" &&
        source.from.file == snapshot_)
      lacks_volume_types_ |= source.within([&] { return !source.object["spec"]["restartPolicy"]; });
    was_last_added_ = builder_ && (snapshot_.empty() || source.from.file == snapshot_);
    if (was_last_added_)
      builder_->add(source, role_of(source));
    else
      waiting_.push_back(source.kept());
  }

  void check_snapshot(model::snapshot_contents contents) {
    if (lacks_volume_types_)
      result_.cluster.caveats.emplace_back(
        "the snapshot is from an earlier usher, and does not show local storage or all the annotations that "
        "protect pods and nodes, so the plan may move pods that should stay; take a new one");
    if (given_.command == command::rebalance) // Every snapshot has them, if there are any.
      for (const auto& kind : plugins::metrics_kinds())
        if (decoding_.kinds.find(kind.id) != nullptr)
          contents.add_kind(kind);
    for (const auto& kind : decoding_.kinds.custom()) // Another file may have brought the objects.
      for (const auto* objects : {&result_.cluster.stored.objects, &result_.cluster.applied.objects})
        if (std::ranges::any_of(*objects, [&](const auto& each) { return each->key.kind == kind.id; }))
          contents.add_kind(kind);
    for (const auto& caveat : {contents.caveat_for(decoding_), contents.caveat_on_unread(decoding_)})
      if (caveat)
        result_.cluster.caveats.push_back(*caveat);
  }

  role role_of(const model::document& source) const {
    return result_.is_live || (!snapshot_.empty() && source.from.file != snapshot_) ? role::change
                                                                                    : role::state;
  }

  void begin_live() {
    live_cluster server{given_, log_};
    result_.is_live = true;
    if (!server.home().empty())
      result_.home = server.home();
    log_.info(1, "reading the cluster at {}", server.address());
    prepare(server.version());
    auto subject = given_.how_many.empty() ? fmt::to_string(fmt::join(given_.subject, "/")) : given_.how_many;
    if (!given_.room_for.empty() && given_.room_for.find('=') == std::string::npos)
      subject = given_.room_for;
    bool may_name_workload = !subject.empty();
    const auto add_live = [&](const model::document& each) {
      if (may_name_workload && each.kind == "Pod" && is_named(each.object["metadata"], subject))
        may_name_workload = false;
      builder_->add(each, role::live);
    };
    server.list([&](const auto& kind) { return is_needed(kind, may_name_workload); },
                applies_manifests() ? live_cluster::finished_pods::also_unowned
                                    : live_cluster::finished_pods::of_gangs,
                decoding_.kinds.custom(), listener_for(add_live), progress_);
    add_waiting();
  }

  /// Whether the words are the usual ones for this pod.
  bool is_named(const model::field& metadata, std::string_view typed) const {
    const auto space = metadata["namespace"].string();
    const auto name = metadata["name"].string();
    return typed == space + '/' + name ||
           (space == result_.home && (typed == name || typed == "pod/" + name));
  }

  bool has_filters() const {
    return std::ranges::any_of(result_.schedulers.front().settings.profiles->all,
                               [](const plugins::profile& each) { return !each.filter.empty(); });
  }

  bool applies_manifests() const {
    return !given_.applied_files.empty() || (result_.is_live && !given_.files.empty());
  }

  bool changes_cluster() const {
    return applies_manifests() || !given_.drained.empty() || given_.maxes_autoscalers;
  }

  /// Besides the profiles, a change and a remedy go by budgets. Making pods takes the workloads and what
  /// admission goes by.
  bool is_needed(const model::read_kind& kind, bool may_name_workload) const {
    const auto watched = model::resource_named(kind.api_version, kind.kind);
    if (watched && decoding_.kinds.find(*watched) != nullptr)
      return true;
    if (watched == model::resource::disruption_budgets)
      return changes_cluster() || (given_.command == command::explain && has_filters());
    if (given_.command == command::rebalance && model::owner_reader::reads(kind.kind) &&
        (kind.kind != "Job" || plugins::rebalancing::of(*result_.schedulers.front().settings.profiles)
                                 .value_or(plugins::rebalancing_settings{})
                                 .moves_jobs))
      return true;
    const bool makes_pods = may_name_workload || changes_cluster() || !given_.new_node_models.empty();
    return makes_pods && (!watched || model::is_workload_kind(kind.kind));
  }

  void begin() {
    prepare({});
    add_waiting();
  }

  void add_waiting() {
    for (const auto& each : std::exchange(waiting_, {}))
      builder_->add(each, role_of(each));
  }

  static bool runs_outside_plugin(const tool_input::scheduler& scheduler) {
    return std::ranges::any_of(scheduler.settings.profiles->all, [](const plugins::profile& profile) {
      return std::ranges::any_of(profile.instances, [](const auto& each) { return each.guarded != nullptr; });
    });
  }

  void prepare(config::kube_version version) {
    if (!given_.namespace_name.empty())
      result_.home = given_.namespace_name;
    model::extras kept;
    model::kind_list kinds;
    for (auto& config : configs_) {
      auto enabled = features_of(given_, version);
      enabled.is_recorded = !result_.is_live;
      enabled.is_for_command = true;
      if (given_.command == command::explain && !config.extenders.empty())
        result_.armed_profiles = settings_of(given_, config, enabled, {}).profiles;
      auto unasked = disarm(config);
      auto settings = settings_of(given_, config, enabled, log_);
      kept.add(settings.profiles->decoding.kept);
      std::ranges::copy(settings.profiles->decoding.kinds.all(), std::back_inserter(kinds));
      for (const auto& each : unasked) // To tell which pods concern it.
        kept.managed_resources.add(plugins::extras_for(each).managed_resources);
      result_.schedulers.push_back({config.source, std::move(settings), std::move(unasked)});
    }
    if (!given_.more_plugins.empty() && std::ranges::none_of(result_.schedulers, runs_outside_plugin))
      log_.warning("no profile enables the plugin {}, so it has no effect; give --config",
                   model::quoted(given_.more_plugins.front().name));
    // A pod that is bound may be judged again, and is then sent as a pending one is.
    kept.whole_placed_pods |= given_.calls_extenders && !kept.whole_pods.empty();
    decoding_ = result_.schedulers.front().settings.profiles->decoding;
    decoding_.kept = std::move(kept);
    decoding_.kinds = model::kind_table{std::move(kinds)};
    builder_.emplace(decoding_, result_.home);
    builder_->keeps_details = given_.command == command::explain;
    builder_->judges_change = changes_cluster();
    builder_->plans_moves = given_.command == command::rebalance;
  }

  /// Some extenders set devices aside as they filter. `explain` leaves those calls out by itself, and no
  /// simulation asks one to bind. Returns the extenders as they were.
  std::vector<plugins::extender_config> disarm(config::configuration& config) const {
    if (given_.calls_extenders || given_.command == command::rebalance) // A plan calls none anyway.
      return {};
    auto before = config.extenders;
    for (auto& each : config.extenders)
      each.filter_verb = each.prioritize_verb = each.preempt_verb = "";
    return before;
  }

  const options& given_;
  model::logger log_;
  std::vector<config::configuration> configs_;
  progress_bar progress_;
  std::vector<model::document> waiting_;
  bool lacks_volume_types_ = false; ///< The API server gives each pod a field that came with those.
  bool was_last_added_ = false;     ///< Otherwise it is waiting.
  std::string snapshot_;            ///< The file, if one is.
  std::optional<model::snapshot_contents>
    snapshot_contents_;            ///< Set if some file shows itself to be a snapshot.
  model::decode_options decoding_; ///< For all the schedulers together.
  std::vector<std::string> caveats_;
  std::optional<model::cluster_builder> builder_;
  tool_input result_;
};

} // namespace

tool_input read_tool_input(const options& given, const model::logger& log) {
  check_what_if_flags(given);
  return reader{given, log}.read();
}

} // namespace usher::cli
