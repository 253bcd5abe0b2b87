#include "usher/cli/commands/chosen_pod.hpp"
#include "usher/cli/commands/commands.hpp"
#include "usher/cli/commands/output_file.hpp"
#include "usher/cli/commands/progress_bar.hpp"
#include "usher/cli/commands/simulated_cluster.hpp"
#include "usher/cli/daemon/setup.hpp"
#include "usher/explain/pod/inspection.hpp"
#include "usher/explain/pod/node_copy.hpp"
#include "usher/explain/pod/unasked_extenders.hpp"
#include "usher/explain/simulation/simulation_report.hpp"
#include "usher/model/formats/yaml.hpp"

#include <boost/json/parse.hpp>

namespace usher::cli {

namespace {

using explain::headroom;
using model::input_error;

const auto now = std::chrono::steady_clock::now;

/// What --how-many counts.
struct replica_source {
  std::string name;
  std::function<model::replica(std::size_t)> make;
};

replica_source source_of(const chosen_pod& named) {
  if (named.workload != nullptr && !named.workload->one_more)
    throw input_error{"a DaemonSet has one pod on each node, and no replicas"};
  if (named.workload != nullptr)
    return {named.workload->text(), named.workload->one_more};
  const auto& spec = named.pod->spec;
  if (std::ranges::any_of(spec.volume_claims, &model::claim_use::is_generated) ||
      std::ranges::any_of(spec.resource_claims, &model::claim_use::is_generated))
    throw input_error{named.pod->full_name() +
                      " has claims of its own; name its workload, as in deployment/NAME"};
  return {named.pod->full_name(), [original = named.pod](std::size_t number) {
            auto copy = std::make_shared<model::pod>(explain::as_pending(*original));
            copy->name += fmt::format("-more-{}", number);
            copy->uid = copy->full_name();
            return model::replica{std::move(copy)};
          }};
}

explain::scenario changes_of(const options& given) {
  if (given.new_node_counts.size() != given.new_node_models.size())
    throw input_error{"--add-nodes and --like go together, as in --add-nodes 3 --like NODE"};
  explain::scenario changes{.drained = given.drained, .reschedules = given.reschedules};
  for (std::size_t i = 0; i < given.new_node_counts.size(); ++i)
    changes.added.push_back({given.new_node_counts[i], given.new_node_models[i].text});
  return changes;
}

std::vector<std::string> notes_on_extenders(const tool_input::scheduler& scheduler,
                                            std::span<const model::pod_ptr> pods,
                                            const std::optional<replica_source>& counted) {
  if (scheduler.unasked.empty())
    return {};
  std::vector<model::pod_ptr> judged;
  std::ranges::copy_if(pods, std::back_inserter(judged), [&](const model::pod_ptr& each) {
    return each->awaits_node() && scheduler.settings.profiles->of(*each) != nullptr;
  });
  if (counted)
    judged.push_back(counted->make(1).pod);
  std::vector<std::string> notes;
  for (const auto& each : scheduler.unasked)
    if (auto note = explain::note_on_unasked(each, judged))
      notes.push_back(std::move(*note));
  return notes;
}

/// One configuration's run.
class variant_run {
public:
  variant_run(const tool_input::scheduler& scheduler, std::optional<actors::transport_settings> transport,
              messages::edit_cluster objects)
    : profiles_(scheduler.settings.profiles), result_{scheduler.name},
      waiting_(std::ranges::count_if(objects.pods, &model::pod::awaits_node)),
      queue_objects_(read_in_queue(objects)),
      cluster_(scheduler.settings, std::move(transport), std::move(objects)) {}

  explain::simulation run(explain::usage start, const explain::gang_results& gangs,
                          const std::optional<replica_source>& counted) {
    auto contents =
      rest([&](std::size_t attempts) { progress_.show("scheduling", attempts, waiting_, "pods"); });
    result_.seconds = now() - started_at_;
    result_.placed = std::move(contents.bound);
    result_.preempted = std::move(contents.preempted);
    for (const auto& pod : contents.pending)
      result_.pending.push_back({pod, message_of(*pod)});
    result_.gangs = gangs.fates(*profiles_, result_.placed, result_.pending, result_.preempted);
    result_.after = std::move(start);
    for (const auto& pod : result_.placed)
      result_.after.charge(pod->node_name, *pod);
    for (const auto& [pod, by] : result_.preempted)
      result_.after.release(pod->node_name, *pod);
    if (counted)
      result_.headroom = count(*counted, gangs);
    return std::move(result_);
  }

private:
  plugins::object_table read_in_queue(const messages::edit_cluster& objects) const {
    plugins::object_table table;
    for (const auto& each : objects.objects)
      if (profiles_->decoding.kinds.is_in_queue(each->key.kind))
        table.put(each->key, each);
    return table;
  }

  messages::cluster_contents rest(const std::function<void(std::size_t)>& on_progress) {
    return cluster_.come_to_rest(progress_.is_seen() ? on_progress : nullptr);
  }

  std::string message_of(const model::pod& pod) const {
    return explain::why_not_queued(*profiles_, pod, queue_objects_).value_or(pod.failure.message);
  }

  /// Adds replicas in ever larger batches, until one stays pending. The pods that are pending by now leave
  /// first, so that they take no room that the replicas make for them. Fewer than a gang's minimum would only
  /// wait for the rest.
  headroom count(const replica_source& source, const explain::gang_results& gangs) {
    constexpr std::size_t largest_batch = 8192;
    messages::edit_cluster edits;
    for (const auto& each : result_.pending)
      edits.deleted_pods.push_back(each.pod->full_name());
    cluster_.edit(std::move(edits));
    messages::cluster_contents contents;
    for (std::size_t made = 0; contents.pending.empty() && made < headroom::most_replicas;) {
      messages::edit_cluster batch;
      add_replica(source.make(++made), batch);
      const auto wanted = made == 1 ? gangs.minimum_for(*batch.pods.front()) : std::min(made, largest_batch);
      while (batch.pods.size() < wanted && made < headroom::most_replicas)
        add_replica(source.make(++made), batch);
      cluster_.edit(std::move(batch));
      contents = rest(nullptr);
      progress_.show("counting:", made, 0, "replicas");
    }
    headroom found{source.name, contents.bound.size() - result_.placed.size(),
                   contents.pending.empty() ? "" : message_of(*contents.pending.front())};
    found.message.resize(
      std::min(found.message.size(), found.message.find(". "))); // The rest is of preemption.
    for (const auto& each : std::span{contents.bound}.last(found.replicas))
      ++found.by_node[each->node_name];
    return found;
  }

  void add_replica(const model::replica& made, messages::edit_cluster& into) {
    auto pod = std::make_shared<model::pod>(*made.pod);
    pod->spec.may_preempt = false;
    pod->node_name.clear();
    into.pods.push_back(std::move(pod));
    for (const auto& each : made.objects) {
      into.objects.push_back(each);
      if (profiles_->decoding.kinds.is_in_queue(each->key.kind))
        queue_objects_.put(each->key, each);
    }
  }

  model::instant started_at_ = now();
  progress_bar progress_;
  plugins::profiles_ptr profiles_;
  explain::simulation result_;
  std::size_t waiting_;
  plugins::object_table queue_objects_;
  simulated_cluster cluster_;
};

void print(const explain::simulation_report& all, output_format format) {
  std::string text;
  if (format == output_format::yaml) {
    print_json(all, [&](std::string_view piece) { text += piece; });
    fmt::print("{}", model::format_yaml(boost::json::parse(text, {}, {.allow_invalid_utf8 = true})));
    return;
  }
  const auto write = [](std::string_view piece) { fmt::print("{}", piece); };
  format == output_format::json ? print_json(all, write) : print_table(all, write);
}

} // namespace

int simulate(const options& given, const model::logger& log) {
  const auto started_at = now();
  const auto changes = changes_of(given);
  const auto transport = transport_of(given, log);
  std::optional<output_file> report;
  if (!given.report_file.empty())
    model::within("--report", [&] { report.emplace(given.report_file); });
  auto input = read_tool_input(given, log);
  auto& cluster = input.cluster;
  std::optional<replica_source> counted;
  if (!given.how_many.empty())
    counted = model::within("--how-many", [&] { return source_of(choose_pod(input, given.how_many)); });
  const bool shows_use = report || given.output < output_format::json;
  explain::simulation_report all{.before = shows_use ? explain::usage{cluster} : explain::usage{}};
  all.supposed = apply_scenario(changes, cluster);
  all.caveats = cluster.caveats;
  for (const auto& each : all.caveats)
    log.warning("{}", each);
  const auto start = shows_use ? explain::usage{cluster} : explain::usage{};
  const explain::gang_results gangs{cluster};
  messages::edit_cluster objects{std::move(cluster.nodes), std::move(cluster.pods),
                                 std::move(cluster.objects)};
  cluster = {};
  all.seconds_to_load = now() - started_at;
  for (const auto& each : input.schedulers) {
    const bool is_last = &each == &input.schedulers.back();
    auto notes = notes_on_extenders(each, objects.pods, counted);
    all.runs.push_back(variant_run{each, transport, is_last ? std::exchange(objects, {}) : objects}.run(
      start, gangs, counted));
    all.runs.back().notes = std::move(notes);
  }
  if (report) {
    report->write(report_page(all));
    report->finish();
  }
  print(all, given.output);
  return std::ranges::all_of(all.runs, [](const auto& run) { return run.pending.empty(); }) ? succeeded
                                                                                            : fell_short;
}

} // namespace usher::cli
