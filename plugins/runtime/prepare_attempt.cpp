#include "usher/plugins/runtime/prepare_attempt.hpp"

#include "usher/plugins/runtime/policies.hpp"
#include "usher/plugins/runtime/promised_room.hpp"
#include "usher/plugins/runtime/replica_plans.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace usher::plugins {
namespace {

std::string names_of(const profile& profile, plugin_set members) {
  std::vector<std::string_view> names;
  for (std::size_t id = 0; id < profile.instances.size(); ++id)
    if ((members & just(id)) != 0)
      names.emplace_back(profile.name_of(id));
  std::ranges::sort(names);
  return fmt::to_string(fmt::join(names, " "));
}

void narrow(const profile& profile, attempt& attempt, plugin_id by, std::vector<std::string> names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  if (attempt.only_nodes)
    std::erase_if(names,
                  [&](const auto& name) { return !std::ranges::binary_search(*attempt.only_nodes, name); });
  attempt.only_nodes = std::move(names);
  attempt.narrowed_by |= just(by);
  if (!attempt.only_nodes->empty())
    return;
  const auto plugins = names_of(profile, attempt.narrowed_by);
  attempt.refused_by |= attempt.narrowed_by;
  attempt.refusal =
    verdict::unresolvable(std::has_single_bit(attempt.narrowed_by)
                            ? fmt::format("node(s) didn't satisfy plugin {}", plugins)
                            : fmt::format("node(s) didn't satisfy plugin(s) [{}] simultaneously", plugins));
}

/// Runs PreFilter and PreScore for one pod, or takes their results from the plan of its replicas.
class preparation {
public:
  preparation(const profile& profile, model::pod_ptr pod, const node_table& cluster, stopwatch& timer)
    : profile_(profile), cluster_(cluster), timer_(timer),
      plan_(cluster.index<replica_plans>().plan_for(profile, pod)), attempt_{.pod = std::move(pod)} {}

  void prepare_filters() {
    if (const auto& problem = pod().spec.rare->unreadable; !problem.empty()) {
      attempt_.refusal = verdict::unresolvable("usher cannot read this pod: " + problem);
      return;
    }
    if (pod().job() != nullptr && !pod().spec.resource_claims.empty())
      limit_device_choices();
    const auto skipped = run_pre_filter();
    timer_.point_ended(extension_point::pre_filter, attempt_.refusal.code);
    if (attempt_.refusal.code > code::unschedulable)
      return;

    if (cluster_.has_pod_groups() || pod().job() != nullptr)
      prepare_for_groups();
    else if (!cluster_.reservations().empty())
      attempt_.exceptions = exceptions_for(profile_, pod(), cluster_);
    // kube-scheduler filters the nominated node before it looks at the narrowed set.
    if (const auto& nominated = pod().nominated_node; attempt_.only_nodes && !nominated.empty())
      if (auto& names = *attempt_.only_nodes; !std::ranges::binary_search(names, nominated))
        names.insert(std::ranges::lower_bound(names, nominated), nominated);

    activate(profile_.filter, skipped, &replica_plan::filter, attempt_.filters,
             [&](const auto& each) { return each->filter_signature(pod(), attempt_.filter_notes[each.id]); });
  }

  void prepare_scores() {
    if (!attempt_.refusal.passed())
      return;
    const auto skipped = run_pre_score();
    timer_.point_ended(extension_point::pre_score,
                       attempt_.pre_score_error.empty() ? code::success : code::error);
    activate(profile_.score, skipped, &replica_plan::score, attempt_.scores,
             [&](const auto& each) { return each->score_signature(pod(), attempt_.score_notes[each.id]); });
  }

  attempt take() { return std::move(attempt_); }

private:
  const model::pod& pod() const { return *attempt_.pod; }

  void limit_device_choices() const {
    const auto* policy = profile_.queueing.plugin;
    cluster_.index<refused_choices>().set(
      pod().uid, policy != nullptr ? policy->choices_refused_to(pod(), cluster_) : refused_choices::list{});
  }

  void prepare_for_groups() {
    attempt_.exceptions = exceptions_for(profile_, pod(), cluster_);
    const auto may_evict = profile_.evicting != nullptr && pod().job() != nullptr
                             ? profile_.evicting->may_evict(pod(), cluster_)
                             : std::nullopt;
    attempt_.query.victims = !may_evict   ? victim_search::groups_in_coordinator
                             : *may_evict ? victim_search::by_policy
                                          : victim_search::none;
  }

  /// Calls `use` with the plugin's result at PreFilter or PreScore.
  template <class Plugin, class Steps, class Run, class Use>
  void with_result(const enabled<Plugin>& each, extension_point point, Steps steps, Run run, Use use) {
    auto* step = plan_ != nullptr ? &(plan_->*steps)[each.id] : nullptr;
    if (step != nullptr && step->result) {
      if (auto& note = step->result->note; !note.empty()) {
        if (auto recounted = each->recount(point, note, cluster_); !recounted.empty()) {
          note = std::move(recounted);
          step->has_signature = false;
        }
      }
      use(*step->result);
    } else if (step != nullptr && each->is_reusable()) {
      use(step->result.emplace(run()));
    } else {
      use(run());
    }
  }

  /// These two return the plugins that skipped.
  plugin_set run_pre_filter() {
    const auto unasked = pod().spec.rare.held ? 0 : profile_.needing_rare_spec;
    plugin_set skipped = unasked;
    for (const auto& each : profile_.pre_filter) {
      if ((unasked & just(each.id)) != 0)
        continue;
      const auto run = [&] { return each->pre_filter(pod(), cluster_); };
      with_result(each, extension_point::pre_filter, &replica_plan::filter, run, [&](const auto& result) {
        timer_.plugin_ran(extension_point::pre_filter, each.id, result.verdict.code);
        if (!result.note.empty())
          attempt_.filter_notes.set(each.id, result.note);
        if (result.verdict.skipped())
          skipped |= just(each.id);
        else if (!result.verdict.passed())
          refuse(each.id, result.verdict);
        else if (result.only_nodes)
          narrow(profile_, attempt_, each.id, *result.only_nodes);
      });
      if (attempt_.refusal.code > code::unschedulable)
        break;
    }
    return skipped;
  }

  void refuse(plugin_id by, const verdict& why) {
    attempt_.refusal =
      why.is_error() ? verdict::error(plugin_error("PreFilter", profile_.name_of(by), why.message())) : why;
    attempt_.refused_by |= why.is_error() ? 0 : just(by);
  }

  plugin_set run_pre_score() {
    plugin_set skipped = 0;
    for (const auto& each : profile_.pre_score) {
      const auto run = [&] { return each->pre_score(pod(), cluster_); };
      with_result(each, extension_point::pre_score, &replica_plan::score, run, [&](const auto& result) {
        timer_.plugin_ran(extension_point::pre_score, each.id, result.verdict.code);
        skipped |= result.verdict.skipped() ? just(each.id) : 0;
        if (!result.verdict.passed())
          attempt_.pre_score_error =
            plugin_error("PreScore", profile_.name_of(each.id), result.verdict.message());
        else if (!result.note.empty())
          attempt_.score_notes.set(each.id, result.note);
      });
      if (!attempt_.pre_score_error.empty())
        return ~plugin_set{0};
    }
    return skipped;
  }

  /// Lists the plugins that take part, with their signatures.
  template <class Plugin, class Steps, class Sign>
  void activate(const std::vector<enabled<Plugin>>& all, plugin_set skipped, Steps steps,
                std::vector<active_plugin>& into, Sign sign) {
    into.reserve(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto& each = all[i];
      if ((skipped & just(each.id)) != 0)
        continue;
      auto& own = into.emplace_back(active_plugin{static_cast<std::uint8_t>(i)}).signature;
      auto* step = plan_ != nullptr ? &(plan_->*steps)[each.id] : nullptr;
      if (step != nullptr && step->has_signature) {
        own = step->signature;
        continue;
      }
      if (auto found = sign(each))
        own = std::move(*found);
      if (step != nullptr && each->is_reusable()) {
        step->signature = own;
        step->has_signature = true;
      }
    }
  }

  const profile& profile_;
  const node_table& cluster_;
  stopwatch& timer_;
  replica_plan* plan_;
  attempt attempt_;
};

} // namespace

attempt prepare_to_filter(const profile& profile, model::pod_ptr pod, const node_table& cluster,
                          stopwatch& timer) {
  preparation steps{profile, std::move(pod), cluster, timer};
  steps.prepare_filters();
  return steps.take();
}

attempt prepare(const profile& profile, model::pod_ptr pod, const node_table& cluster, stopwatch& timer) {
  preparation steps{profile, std::move(pod), cluster, timer};
  steps.prepare_filters();
  steps.prepare_scores();
  return steps.take();
}

verdict narrowing_verdict(const profile& profile, const attempt& attempt) {
  return verdict::unresolvable(
    fmt::format("node(s) didn't satisfy plugin(s) [{}]", names_of(profile, attempt.narrowed_by)));
}

plugin_states choose_on(const profile& profile, const attempt& attempt, const node_table& nodes,
                        const node_info& node) {
  std::vector<const model::device*> preferred;
  if (const auto& ranker = profile.ranking_devices; ranker.plugin != nullptr)
    if (const auto& note = attempt.score_notes[ranker.id]; !note.empty())
      preferred = ranker->rank_devices({*attempt.pod, note, nodes}, node);
  plugin_states choices;
  for (const auto& active : attempt.filters) {
    const auto& each = profile.filter[active.position];
    choices.set(
      each.id,
      each->choose({*attempt.pod, attempt.filter_notes[each.id], nodes, no_state, {}, preferred}, node));
  }
  return choices;
}

std::string plugin_error(std::string_view point, std::string_view plugin, std::string_view problem) {
  return fmt::format(R"(running {} plugin "{}": {})", point, plugin, problem);
}

std::string filter_error(std::string_view plugin, const verdict& problem) {
  return fmt::format(R"(running "{}" filter plugin: {})", plugin, problem.message());
}

} // namespace usher::plugins
