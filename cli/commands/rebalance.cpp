#include "usher/cli/commands/chosen_pod.hpp"
#include "usher/cli/commands/commands.hpp"
#include "usher/cli/commands/output_file.hpp"
#include "usher/cli/flags/flag.hpp"
#include "usher/explain/plans/planner.hpp"
#include "usher/explain/reports/plan_report.hpp"
#include "usher/explain/sandbox/sandbox.hpp"
#include "usher/model/formats/yaml.hpp"
#include "usher/model/words.hpp"
#include "usher/plugins/rebalancing/rebalancing.hpp"

#include <boost/json/serialize.hpp>

namespace usher::cli {

namespace {

/// From `cpu=8,nvidia.com/gpu=8`. It tolerates the taints that are named after its resources, as admission
/// has it.
explain::replica_source pods_of_shape(const std::string& shape, const tool_input& input,
                                      const model::admission& server) {
  namespace json = boost::json;
  json::object requests;
  json::array tolerations;
  for (const auto& each : split(shape)) {
    const auto equals = std::min(each.find('='), each.size());
    const auto name = each.substr(0, equals);
    if (equals + 1 >= each.size() || (name != "cpu" && name != "memory" && name != "ephemeral-storage" &&
                                      !model::is_scalar_resource(name)))
      refuse(each, "RESOURCE=AMOUNT, as in cpu=8,memory=64Gi,nvidia.com/gpu=8");
    model::within(name, [&] { model::field{requests[name] = each.substr(equals + 1)}.amount(); });
    if (model::is_extended_resource(name))
      tolerations.push_back({{"key", name}, {"operator", "Exists"}});
  }
  json::object spec{{"schedulerName", input.schedulers.front().settings.profiles->all.front().scheduler_name},
                    {"tolerations", std::move(tolerations)}};
  spec["containers"].emplace_array().push_back(
    {{"name", "main"}, {"image", "none"}, {"resources", json::object{{"requests", std::move(requests)}}}});
  return {shape, [spec, home = input.home, &server](std::size_t number) {
            const json::object metadata{{"name", fmt::format("(wanted {})", number)}, {"namespace", home}};
            return server.admit(json::object{{"metadata", metadata}, {"spec", spec}}, true, true);
          }};
}

/// The cluster as it is, with the pods of any manifests that are applied to it.
class planning_run {
public:
  planning_run(const options& given, const model::logger& log)
    : given_(given), input_(read_tool_input(given, log)) {
    request_.profiles = input_.schedulers.front().settings.profiles;
    request_.settings = plugins::rebalancing::of(*request_.profiles).value();
    if (!given.room_for.empty() && !request_.settings.has(plugins::goal::defragment))
      throw model::input_error{"--room-for needs the goal defragment; add it to --goal"};
    report_.goals = request_.settings.goals;
    report_.hot = request_.settings.hot;
    report_.caveats = input_.cluster.caveats;
    for (const auto& each : report_.caveats)
      log.warning("{}", each);
  }

  explain::plan_report run() && {
    const auto cluster = settled_cluster();
    explain::sandbox box{cluster, *request_.profiles};
    box.set_time(std::chrono::system_clock::now());
    std::ranges::copy_if(cluster.pods, std::back_inserter(request_.pending), &model::pod::awaits_node);
    report_.before = explain::usage_of(box.nodes());
    auto moves = box.begin_transaction();
    const auto started_at = std::chrono::steady_clock::now();
    report_.plan = make_plan(moves, request_);
    report_.seconds = std::chrono::steady_clock::now() - started_at;
    report_.after = explain::usage_after(report_.plan, moves.nodes(), report_.before);
    report_.pending = request_.pending.size();
    report_.wanted = request_.wanted.size();
    add_notes(cluster);
    return std::move(report_);
  }

private:
  model::manifests settled_cluster() {
    const auto owners = std::move(input_.cluster.owners);
    auto budgets = input_.cluster.written.budgets;
    std::erase_if(budgets, [](const model::budget_spec& each) { return each.allowed.has_value(); });
    std::ranges::copy(input_.cluster.applied.budgets, std::back_inserter(budgets));
    model::control_plane plane{std::exchange(input_.cluster, {}), nullptr, false};
    plane.settle();
    plane.apply_change(false);
    plane.settle();
    plane.budgets().put(budgets); // Those that no controller has given a status.
    plane.budgets().publish();
    const auto claims = model::within("--room-for", [&] { return add_wanted_pods(plane); });
    auto contents = plane.cluster().contents();
    for (const auto* more : {&owners, &claims})
      contents.objects.insert(contents.objects.end(), more->begin(), more->end());
    return contents;
  }

  /// Returns their claims.
  std::vector<model::object_ptr> add_wanted_pods(model::control_plane& plane) {
    std::vector<model::object_ptr> claims;
    if (given_.room_for.empty())
      return claims;
    const auto source = given_.room_for.find('=') != std::string::npos
                          ? pods_of_shape(given_.room_for, input_, *plane.cluster().server())
                          : replicas_of(choose_pod(input_, plane, given_.room_for), plane);
    report_.wanted_name = source.name;
    for (std::size_t number = 1; number <= given_.room_count.value_or(1); ++number) {
      auto made = source.make(number);
      if (const auto& name = made.pod->spec.scheduler_name; request_.profiles->of(*made.pod) == nullptr)
        throw model::input_error{
          fmt::format("{} belongs to the scheduler {}; give --scheduler-name or --config", source.name,
                      model::quoted(name))};
      request_.wanted.push_back(std::move(made.pod));
      std::ranges::move(made.claims, std::back_inserter(claims));
    }
    return claims;
  }

  void add_notes(const model::manifests& cluster) {
    std::map<std::string, std::size_t> foreign;
    for (const auto& each : cluster.pods)
      if (!each->finished && request_.profiles->of(*each) == nullptr)
        ++foreign[each->spec.scheduler_name];
    for (const auto& [name, count] : foreign)
      report_.notes.push_back(fmt::format("No profile is called {}, so the plan leaves its {} alone; give "
                                          "--scheduler-name or --config.",
                                          model::quoted(name), model::counted(count, "pod")));
    const auto is_budget = [](const model::object_ptr& each) {
      return each->key.kind == model::resource::disruption_budgets;
    };
    if (!input_.is_live && !report_.plan.moves.empty() && std::ranges::none_of(cluster.objects, is_budget))
      report_.notes.emplace_back("The input has no PodDisruptionBudget, so none has held a pod back.");
    if (request_.settings.has(plugins::goal::load) && !report_.plan.before.highest_load)
      report_.notes.emplace_back("There are no NodeMetrics, so no node counts as hot.");
    if (!request_.settings.has(plugins::goal::spread) && !report_.given_up().empty())
      report_.notes.emplace_back("Add the goal spread to keep soft rules.");
  }

  const options& given_;
  tool_input input_;
  explain::plan_request request_;
  explain::plan_report report_;
};

} // namespace

int rebalance(const options& given, const model::logger& log) {
  if (given.room_count && given.room_for.empty())
    throw model::input_error{"--count goes with --room-for, as in --room-for nvidia.com/gpu=8 --count 4"};
  std::optional<output_file> page;
  if (!given.report_file.empty())
    model::within("--report", [&] { page.emplace(given.report_file); });
  const auto report = planning_run{given, log}.run();
  if (page) {
    page->write(plan_page(report));
    page->finish();
  }
  fmt::print("{}", given.output == output_format::json ? serialize(to_json(report)) + '\n'
                   : given.output == output_format::yaml
                     ? model::format_yaml(to_json(report))
                     : to_text(report, given.output == output_format::wide));
  return succeeded;
}

} // namespace usher::cli
