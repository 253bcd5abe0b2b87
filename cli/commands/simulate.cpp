#include "usher/cli/commands/chosen_pod.hpp"
#include "usher/cli/commands/commands.hpp"
#include "usher/cli/commands/output_file.hpp"
#include "usher/cli/commands/simulated_cluster.hpp"
#include "usher/cli/daemon/setup.hpp"
#include "usher/explain/cluster/pod_reader.hpp"
#include "usher/explain/pod/unasked_extenders.hpp"
#include "usher/explain/reports/simulation_report.hpp"
#include "usher/model/formats/yaml.hpp"

#include <boost/json/parse.hpp>

namespace usher::cli {

namespace {

const auto now = std::chrono::steady_clock::now;

/// One configuration's run.
class simulation_run {
public:
  simulation_run(const options& given, const tool_input& input, const tool_input::scheduler& scheduler,
                 model::cluster_input cluster, explain::scenario supposed, const model::logger& log)
    : given_(given), input_(input), scheduler_(scheduler),
      link_(scheduler.settings, transport_of(given, log)),
      played_(std::move(cluster), std::move(supposed), link_), result_{scheduler.name} {}

  /// Only the verdict, with the losses.
  std::size_t pods_lacking() {
    played_.play();
    result_.judged = judge(played_, message_of_, given_.waived_kinds);
    try_losses();
    std::size_t sum = 0;
    for (const auto& each : result_.judged.problems)
      sum += each.pods;
    return sum;
  }

  explain::simulation run(bool shows_use) {
    const auto started_at = now();
    const auto use = [&] {
      return shows_use
               ? explain::usage{cluster(), input_.pool_label}.with_loads(cluster(), measuring_profiles())
               : explain::usage{};
    };
    played_.play([&] { result_.before = use().of_first(input_.node_count); });
    result_.seconds = now() - started_at;
    result_.after = use();
    result_.has_change = played_.has_change();
    result_.judged = judge(played_, message_of_, given_.waived_kinds);
    list_pods();
    result_.gangs = explain::gang_results(*scheduler_.settings.profiles, cluster());
    result_.queues = explain::queue_results(*scheduler_.settings.profiles, cluster());
    const auto counted =
      given_.how_many.empty() ? std::nullopt : std::optional{model::within("--how-many", [&] {
        return replicas_of(choose_pod(input_, played_.plane(), given_.how_many), played_.plane());
      })};
    add_notes(counted);
    try_losses();
    if (counted) {
      cluster().withdraw_pending();
      result_.headroom = count_headroom(*counted, cluster(), link_, message_of_);
    }
    return std::move(result_);
  }

private:
  model::cluster_state& cluster() { return played_.plane().cluster(); }

  /// Those of a rival will do, so that `--compare` shows the load under both.
  const plugins::profile_set& measuring_profiles() const {
    for (const auto& each : input_.schedulers)
      if (!explain::reads_load(*scheduler_.settings.profiles) && explain::reads_load(*each.settings.profiles))
        return *each.settings.profiles;
    return *scheduler_.settings.profiles;
  }

  void list_pods() {
    std::vector<const model::pod_record*> placed, pending;
    for (const auto& each : cluster().pods()) {
      if (each.is_pending() || (!each.is_gone && each.decision > 0))
        (each.is_pending() ? pending : placed).push_back(&each);
      if (!each.is_gone && !each.came_from.empty())
        result_.came_from[each.pod->full_name()] = each.came_from;
    }
    std::ranges::sort(placed, {}, &model::pod_record::decision);
    std::ranges::stable_sort(pending, {}, [](const auto* each) { return each->facts.place; });
    for (const auto* each : placed)
      result_.placed.push_back(each->pod);
    for (const auto* each : pending)
      result_.pending.push_back(
        {each->pod, message_of_(*each->pod), result_.has_change && each->was_pending});
    result_.preempted = cluster().preempted();
  }

  void add_notes(const std::optional<explain::replica_source>& counted) {
    result_.story = played_.story();
    result_.caveats = played_.caveats();
    result_.notes = played_.notes();
    if (auto note = link_.note())
      result_.notes.push_back(std::move(*note));
    if (explain::reads_load(*scheduler_.settings.profiles) && !cluster().has_samples())
      result_.notes.emplace_back(
        "There are no NodeMetrics, so MeasuredLoad has judged every node by requests.");
    for (const auto& each : result_.judged.waived)
      result_.notes.push_back(each.text() + " is waived, so its pods are left out.");
    if (scheduler_.unasked.empty())
      return;
    auto judged = result_.placed;
    for (const auto& each : result_.pending)
      judged.push_back(each.pod);
    if (counted)
      judged.push_back(counted->make(1).pod);
    for (const auto& each : scheduler_.unasked)
      if (auto note = explain::note_on_unasked(each, judged))
        result_.notes.push_back(std::move(*note));
  }

  void try_losses() {
    if (given_.lost_domains.empty())
      return;
    cluster().withdraw_pending();
    result_.losses = model::within(
      "--lose-each", [&] { return explain::lose_each(given_.lost_domains, cluster(), link_, message_of_); });
    for (const auto& each : result_.losses)
      if (auto found = problem_in(each))
        result_.judged.problems.push_back(std::move(*found));
  }

  const options& given_;
  const tool_input& input_;
  const tool_input::scheduler& scheduler_;
  simulated_cluster link_;
  explain::pending_message message_of_ = [this](const model::pod& pod) { return link_.message_of(pod); };
  explain::what_if played_;
  explain::simulation result_;
};

std::vector<explain::node_need> fewest_nodes(const options& given, const tool_input& input,
                                             const model::logger& log) {
  const auto lacking = [&](const explain::node_model& like, std::size_t count) {
    auto supposed = input.supposed;
    supposed.added.push_back({count, like});
    return simulation_run{given, input, input.schedulers.front(), input.cluster, std::move(supposed), log}
      .pods_lacking();
  };
  const auto before = lacking({}, 0);
  std::vector<explain::node_need> needs;
  needs.reserve(input.candidates.size());
  for (const auto& each : input.candidates)
    needs.push_back(find_fewest_nodes(each, before, [&](std::size_t count) { return lacking(each, count); }));
  std::ranges::stable_sort(needs, {}, [](const auto& each) { return std::pair{each.pods_left, each.nodes}; });
  return needs;
}

void print(const explain::simulation_report& all, output_format format) {
  std::string text;
  if (format == output_format::yaml) {
    print_json(all, [&](std::string_view piece) { text += piece; });
    fmt::print("{}", model::format_yaml(boost::json::parse(text, {}, {.allow_invalid_utf8 = true})));
    return;
  }
  const auto write = [](std::string_view piece) { fmt::print("{}", piece); };
  format == output_format::json ? print_json(all, write)
                                : print_table(all, format == output_format::wide, write);
}

} // namespace

int simulate(const options& given, const model::logger& log) {
  const auto started_at = now();
  transport_of(given, {}); // Bad flags are refused before a large input is read.
  std::optional<output_file> report;
  if (!given.report_file.empty())
    model::within("--report", [&] { report.emplace(given.report_file); });
  auto input = read_tool_input(given, log);
  require_priority_classes(input.cluster);
  explain::simulation_report all{.caveats = input.cluster.caveats, .seconds_to_load = now() - started_at};
  for (const auto& each : all.caveats)
    log.warning("{}", each);
  if (given.finds_fewest_nodes)
    all.fewest_nodes = fewest_nodes(given, input, log);
  for (const auto& each : input.schedulers) {
    const bool is_last = &each == &input.schedulers.back();
    all.runs.push_back(simulation_run{
      given, input, each, is_last ? std::exchange(input.cluster, {}) : input.cluster, input.supposed, log}
                         .run(report || given.output < output_format::json));
  }
  for (const auto& each : all.runs.front().caveats)
    log.warning("{}", all.caveats.emplace_back(each));
  if (report) {
    report->write(report_page(all));
    report->finish();
  }
  print(all, given.output);
  return all.passes() ? succeeded : fell_short;
}

} // namespace usher::cli
