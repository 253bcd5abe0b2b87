#include "usher/cli/commands/chosen_pod.hpp"
#include "usher/cli/commands/commands.hpp"
#include "usher/cli/commands/simulated_cluster.hpp"
#include "usher/explain/pod/explanation_output.hpp"
#include "usher/explain/reports/triage.hpp"
#include "usher/explain/sandbox/node_copy.hpp"
#include "usher/model/formats/yaml.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/model/words.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace usher::cli {

namespace {

template <class Answer>
void print_answer(const Answer& answer, output_format format) {
  fmt::print("{}", format == output_format::json   ? boost::json::serialize(to_json(answer)) + '\n'
                   : format == output_format::yaml ? model::format_yaml(to_json(answer))
                                                   : to_text(answer, format == output_format::wide));
}

void add_notes_on_moves(explain::explanation& answer, const model::cluster_state& cluster) {
  std::set<std::string> unowned;
  for (const auto& remedy : answer.remedies)
    for (const auto& each : remedy.moved)
      if (const auto id = cluster.find_pod(each->full_name());
          id && cluster[*id].facts.kept_by == model::pod_facts::owner::nobody)
        unowned.insert(each->full_name());
  if (!unowned.empty())
    answer.notes.push_back(fmt::format("No controller brings back {}: to move one, create it again yourself.",
                                       model::listed(std::vector(unowned.begin(), unowned.end()), 3)));
}

/// The cluster that the question is about.
class question {
public:
  question(const options& given, const model::logger& log)
    : given_(given), log_(log), input_(read_tool_input(given, log)),
      profiles_(input_.armed_profiles ? input_.armed_profiles : input_.schedulers.front().settings.profiles) {
    for (const auto& each : input_.cluster.caveats)
      log.warning("{}", each);
  }

  int explain_all() {
    const auto selector = given_.pod_selector.value_or(model::label_selector{});
    auto& plane = input_.supposed.empty() && !brings_pods() ? first_step() : play();
    auto contents = plane.cluster().contents();
    std::vector<model::new_pod> pods;
    const auto add = [&](model::new_pod each) {
      if (each.pod && (given_.in_all_namespaces || each.pod->namespace_name == input_.home) &&
          selector.matches(each.pod->labels))
        pods.push_back(std::move(each));
    };
    for (const auto& each : plane.cluster().pods())
      if (each.is_pending())
        add({each.pod, each.facts});
    for (const auto& each : plane.refused())
      add(each.attempt);
    for (const auto& each : plane.controllers().statuses())
      add(each.refused.value_or(model::new_pod{}));
    const auto found = explain::triage_of(pods, contents, profiles_, std::chrono::system_clock::now());
    print_answer(found, given_.output);
    return found.all_fit() ? succeeded : fell_short;
  }

  int explain_one() {
    const auto typed = fmt::to_string(fmt::join(given_.subject, "/"));
    auto* plane = input_.supposed.empty() ? &first_step() : &play();
    std::optional<chosen_pod> named;
    try {
      named = choose_pod(input_, *plane, typed);
    } catch (const unknown_pod&) { // A later step of a rollout may make it.
      if (played_ || !brings_pods())
        throw;
    }
    if (!played_ && (!named || named->is_new)) {
      // A pod that the simulation places is judged alone, as any other is.
      auto last = choose_pod(input_, play(), typed);
      if (!named || (last.pod && last.pod->pod->awaits_node()))
        return explain_pod(pod_of(last, played_->plane()), played_->plane());
    }
    return explain_pod(pod_of(named.value_or(chosen_pod{}), *plane), *plane);
  }

private:
  bool brings_pods() const { return input_.cluster.has_change || !input_.cluster.written.workloads.empty(); }

  model::control_plane& first_step() {
    auto& plane = unscheduled_.emplace(brings_pods() ? input_.cluster : std::exchange(input_.cluster, {}),
                                       nullptr, false);
    plane.settle();
    plane.apply_change(false);
    plane.settle();
    return plane;
  }

  model::control_plane& play() {
    auto& played = played_.emplace(input_.cluster, input_.supposed,
                                   link_.emplace(input_.schedulers.front().settings, std::nullopt));
    played.play();
    link_->wipe_progress();
    return played.plane();
  }

  int explain_pod(model::new_pod subject, model::control_plane& plane) {
    auto& state = plane.cluster();
    if (subject.pod->finished || (subject.pod->terminating && subject.pod->node_name.empty()))
      throw model::input_error{"the pod " + model::quoted(subject.pod->full_name()) +
                               " is finished or being deleted; name one that is pending or running"};
    state.put_claims(subject.claims);
    if (const auto id = state.find_pod(subject.pod->full_name());
        id && state[*id].decision > 0 && !subject.refused) {
      state.reschedule(*id); // It is on a node only in the simulation.
      subject.pod = state[*id].pod;
    }
    const auto contents = state.contents();
    explain::sandbox cluster{contents, *profiles_};
    cluster.set_time(std::chrono::system_clock::now());
    auto asked = explain::request_for(subject, contents.pods);
    asked.node = given_.node;
    asked.drained_nodes = input_.supposed.drained;
    asked.calls_extenders = given_.calls_extenders;
    auto result = explain::explain(asked, profiles_, cluster, log_);
    const bool is_played = played_ && &plane == &played_->plane();
    add_notes_on_moves(result, state);
    if (!subject.refused && !state.find_pod(subject.pod->full_name()))
      result.notes.emplace_back("None of the workload's pods is pending, so this is one replica more.");
    if (is_played)
      result.notes.push_back(fmt::format("{}{}This is the cluster once all other pods have had their turn.",
                                         fmt::join(played_->story(), " "),
                                         played_->story().empty() ? "" : " "));
    const auto others = std::ranges::count_if(state.pods(), [&](const model::pod_record& each) {
      return each.is_new && each.is_pending() && each.pod != subject.pod &&
             !(result.gang && group_of(*each.pod) == group_of(*subject.pod));
    });
    if (others > 0 && !is_played)
      result.notes.push_back(fmt::format("The files bring {}, which may {}; usher simulate tries them all.",
                                         model::counted(others, "more pod"),
                                         result.fits() ? "take this room" : "need room too"));
    print_answer(result, given_.output);
    return result.fits() ? succeeded : fell_short;
  }

  const options& given_;
  const model::logger& log_;
  tool_input input_;
  plugins::profiles_ptr profiles_;
  std::optional<model::control_plane> unscheduled_;
  std::optional<simulated_cluster> link_;
  std::optional<explain::what_if> played_;
};

} // namespace

int explain(const options& given, const model::logger& log) {
  const bool is_about_all = given.in_all_namespaces || given.pod_selector;
  if (is_about_all && (!given.subject.empty() || !given.node.empty()))
    throw model::input_error{"-A and -l are about all pending pods; leave out the pod's name and --node"};
  question asked{given, log};
  return is_about_all ? asked.explain_all() : asked.explain_one();
}

} // namespace usher::cli
