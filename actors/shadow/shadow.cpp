#include "usher/actors/shadow/shadow.hpp"

#include "usher/explain/sandbox/node_copy.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/plugins/runtime/filter_on_node.hpp"
#include "usher/plugins/runtime/guard.hpp"
#include "usher/plugins/runtime/queueing_hints.hpp"
#include "usher/plugins/runtime/unfinished.hpp"

#include <bit>

namespace usher::actors {

namespace {

namespace metrics = model::metrics;
using plugins::verdict;

bool is_nomination(const plugins::change& what) {
  const auto* placed = std::get_if<plugins::placement_change>(&what);
  return placed != nullptr && placed->is_nomination;
}

} // namespace

shadow::shadow(plugins::profiles_ptr profiles, model::duration window, model::clock clock, model::logger log)
  : profiles_(std::move(profiles)), window_(window), clock_(std::move(clock)), log_(std::move(log)),
    cache_(profiles_), ranker_(std::in_place, profiles_, cache_.nodes()), lists_(kinds()) {
  lists_.begin_waiting(clock_());
}

void shadow::receive(const messages::cluster_changes& batch) {
  lists_.note_arrival(batch);
  settle();
  started_at_ = clock_();
  cache_.set_time(std::chrono::system_clock::now());
  for (const auto& update : batch.updates) {
    ++updates_;
    if (const auto* pod = std::get_if<model::update<model::pod>>(&update)) {
      apply(*pod);
    } else {
      std::visit([&](const auto& other) { cache_.apply(other); }, update);
      pass_changes_on();
    }
  }
  if (has_lists() && batch.listed.contains(model::resource::pods))
    for (; !suspects_.empty(); suspects_.pop_front()) // A list shows nothing of the order of changes.
      count_race(suspects_.front());
  cluster_.nodes(); // Or the notes of which local objects are outdated would pile up until some pod is bound.
  if (lists_.note_applied(batch) == list_progress::milestone::listed)
    log_.info(0, "shadowing the scheduler of {} nodes; nothing is written", cache_.nodes().node_count());
  busy_ += clock_() - *std::exchange(started_at_, std::nullopt);
}

void shadow::adopt(plugins::profiles_ptr profiles) {
  profiles_ = std::move(profiles);
  lists_.require(kinds(), clock_());
  ranker_.emplace(profiles_, cache_.nodes());
  for (const auto& pod : cache_.adopt(profiles_))
    cache_.apply(model::update<model::pod>{pod, pod});
  pass_changes_on();
}

void shadow::settle() {
  if (!has_lists())
    lists_.warn_if_due(log_, clock_());
  const auto horizon = own_time() - window_;
  for (; !suspects_.empty() && suspects_.front().seen_at <= horizon; suspects_.pop_front())
    count_disagreement(suspects_.front());
  while (!past_.empty() && past_.front().at <= horizon)
    past_.pop_front();
  while (!bindings_.empty() && bindings_.front().seen_at <= horizon)
    bindings_.pop_front();
}

std::optional<model::instant> shadow::next_deadline() const {
  return suspects_.empty() ? lists_.warning_due_at()
                           : std::optional{suspects_.front().seen_at + window_ + busy_};
}

messages::health shadow::health() const {
  messages::health result;
  lists_.add_to(result, clock_());
  return result;
}

// -- Changes ------------------------------------------------------------------------------------------------

void shadow::apply(const model::update<model::pod>& update) {
  const auto& pod = update.latest();
  const bool is_binding = update.before && update.after && update.before->awaits_node() &&
                          !pod.node_name.empty() && profiles_->of(pod) != nullptr;
  const auto since = is_binding ? std::optional{pending_since_[pod.uid]} : std::nullopt;
  if (update.after && pod.awaits_node())
    pending_since_.try_emplace(pod.uid, updates_);
  else
    pending_since_.erase(pod.uid);
  if (is_binding && has_lists())
    judge(update, *since);
  cache_.apply(update);
  pass_changes_on(since);
}

void shadow::pass_changes_on(std::optional<std::uint64_t> pending_since) {
  for (const auto& each : cache_.take_changes()) {
    const auto& change = each.change;
    ranker_->follow(change);
    if (std::holds_alternative<plugins::local_objects_change>(change) ||
        std::holds_alternative<plugins::pending_change>(change))
      continue;
    cluster_.apply(change);
    if (!has_lists() || plugins::event_of(change) == 0)
      continue;
    if (!pending_since)
      past_.push_back({inverse_of(change), own_time()});
    if (past_.size() > most_remembered_changes)
      past_.pop_front();
    const bool is_of_pod =
      std::holds_alternative<plugins::placement_change>(change) && !is_nomination(change);
    std::erase_if(suspects_, [&](suspect& binding) {
      const bool may_have_been_known =
        !is_of_pod || (pending_since && *pending_since < binding.number && binding.number != updates_);
      const bool is_race = may_have_been_known && may_be_helped(binding, change) && is_resolved(binding);
      if (is_race)
        count_race(binding);
      return is_race;
    });
  }
}

// -- Judging ------------------------------------------------------------------------------------------------

void shadow::judge(const model::update<model::pod>& binding, std::uint64_t pending_since) {
  auto pod = explain::as_pending(*binding.after);
  pod.nominated_node = binding.before->nominated_node;
  suspect seen{.pod = std::make_shared<const model::pod>(std::move(pod)),
               .node = binding.after->node_name,
               .profile = {profiles_, profiles_->of(*binding.after)},
               .seen_at = own_time(),
               .number = updates_};
  if (bindings_.size() == most_remembered_changes)
    bindings_.pop_front();
  bindings_.push_back(seen);
  if (is_resolved(seen)) {
    ++tally_.feasible;
    record(seen, "feasible; " + rank(seen));
    return;
  }
  const auto& [plugins, answer, notes] = seen.latest;
  seen.account = {seen.pod->full_name(), seen.node,
                  plugins == 0 ? "none" : seen.profile->name_of(std::countr_zero(plugins)), answer.message()};
  if (fitted_before(seen) || was_overtaken(seen, pending_since)) {
    count_race(seen);
    return;
  }
  suspects_.push_back(std::move(seen));
  if (suspects_.size() > most_suspects) {
    count_disagreement(suspects_.front());
    suspects_.pop_front();
  }
}

std::optional<shadow::objection> shadow::object_to(const suspect& binding) {
  const explain::sandbox::experiment undone{cluster_};
  cluster_.remove(binding.pod->uid, binding.node);
  const auto& nodes = cluster_.nodes();
  const auto* row = nodes.find(binding.node);
  if (row == nullptr)
    return objection{0, verdict::unresolvable("there is no such node")};
  const auto& profile = *binding.profile;
  auto attempt = prepare_to_filter(profile, binding.pod, nodes);
  auto [answer, rejected_by] = filter_on_node(profile, attempt, nodes, *row);
  if (answer.passed() || is_unfinished(answer)) // The other scheduler has had longer to find the devices.
    return std::nullopt;
  return objection{rejected_by, std::move(answer), std::move(attempt.filter_notes)};
}

bool shadow::is_resolved(suspect& binding) {
  auto found = object_to(binding);
  if (found)
    binding.latest = std::move(*found);
  return !found;
}

/// It goes by the hints that wake a pod in the queue.
bool shadow::may_be_helped(const suspect& binding, const plugins::change& what) const {
  const auto& [plugins, answer, notes] = binding.latest;
  if (plugins == 0 || answer.is_error() || is_nomination(what))
    return !std::holds_alternative<plugins::placement_change>(what) || is_nomination(what);
  const auto resolvable = answer.code == plugins::code::unschedulable ? plugins : 0;
  return any_hint_says_retry(*binding.profile, *binding.pod, {plugins, resolvable}, notes, what,
                             plugins::event_of(what));
}

bool shadow::fitted_before(suspect binding) {
  if (std::ranges::none_of(past_, [&](const auto& each) { return may_be_helped(binding, each.inverse); }))
    return false;
  const explain::sandbox::experiment undone{cluster_};
  return std::any_of(past_.rbegin(), past_.rend(), [&](const past_change& each) {
    cluster_.apply(each.inverse);
    return may_be_helped(binding, each.inverse) && is_resolved(binding);
  });
}

bool shadow::was_overtaken(suspect binding, std::uint64_t pending_since) {
  constexpr std::size_t most_overtakers = 32;
  const explain::sandbox::experiment undone{cluster_};
  std::vector<const suspect*> later;
  bool fits = false;
  for (auto each = bindings_.rbegin() + 1;
       each != bindings_.rend() && each->number > pending_since && later.size() < most_overtakers && !fits;
       ++each) {
    if (!cache_.find(each->pod->uid) ||
        !may_be_helped(binding, plugins::placement_change{each->node, each->pod, nullptr}))
      continue;
    cluster_.remove(each->pod->uid, each->node);
    later.push_back(&*each);
    fits = is_resolved(binding);
  }
  cluster_.apply(plugins::placement_change{binding.node, nullptr, binding.pod});
  return fits && std::all_of(later.rbegin(), later.rend(), [&](const suspect* each) {
           const bool fits_after = !object_to(*each);
           cluster_.apply(plugins::placement_change{each->node, nullptr, each->pod});
           return fits_after;
         });
}

std::string shadow::rank(const suspect& binding) {
  std::optional<ranker::position> found;
  try {
    found = ranker_->rank(binding.pod, binding.node);
  } catch (const plugins::plugin_fault& fault) {
    return fault.what();
  }
  if (!found)
    return "it could not be scored";
  const auto& [place, feasible, behind, best] = *found;
  ++tally_.ranked;
  tally_.best += place == 1 ? 1 : 0;
  tally_.sum_of_ranks += place;
  tally_.sum_of_points_behind += behind;
  readings_.of(metrics::shadow_rank).observe(static_cast<double>(place));
  readings_.of(metrics::shadow_gap).observe(static_cast<double>(behind));
  return fmt::format("rank {} of {}{}", place, feasible,
                     place == 1 ? "" : fmt::format(", {} points behind {}", behind, best));
}

// -- Results ------------------------------------------------------------------------------------------------

void shadow::count_race(const suspect& binding) {
  ++tally_.races;
  record(binding,
         fmt::format("race; it was feasible at another moment, but when seen, {}", binding.account.reason));
}

void shadow::count_disagreement(const suspect& binding) {
  const auto& [pod, node, plugin, reason] = binding.account;
  ++tally_.disagreements;
  ++tally_.by_plugin[plugin];
  if (tally_.latest.size() == most_examples)
    tally_.latest.pop_back();
  tally_.latest.insert(tally_.latest.begin(), binding.account);
  log_.warning("disagreement: {} was bound to {}, which {} rejects: {}", pod, node, plugin, reason);
  recent_.add({binding.pod, messages::decision_report::result::bound, node,
               fmt::format("disagreement; {}: {}", plugin, reason)},
              clock_());
}

void shadow::record(const suspect& binding, std::string finding) {
  log_.info(2, "{} was bound to {}: {}", binding.pod->full_name(), binding.node, finding);
  recent_.add({binding.pod, messages::decision_report::result::bound, binding.node, std::move(finding)},
              clock_());
}

messages::shadow_tally shadow::tally() const {
  auto result = tally_;
  result.undecided = suspects_.size();
  return result;
}

model::readings shadow::measure() const {
  auto result = readings_;
  lists_.add_to(result, clock_());
  result.add(metrics::shadow_bindings, {"feasible"}, tally_.feasible);
  result.add(metrics::shadow_bindings, {"race"}, tally_.races);
  result.add(metrics::shadow_bindings, {"disagreement"}, tally_.disagreements);
  result.add(metrics::shadow_undecided, {}, suspects_.size());
  for (const auto& [plugin, count] : tally_.by_plugin)
    result.add(metrics::shadow_disagreements, {plugin}, count);
  result.add(metrics::cache_size, {"nodes"}, cache_.nodes().node_count());
  result.add(metrics::cache_size, {"pods"}, cache_.count_pods().first);
  return result;
}

messages::snapshot shadow::snapshot(const messages::take_snapshot& wanted) const {
  auto result = has_lists() ? messages::snapshot{cache_.snapshot(wanted.with_cluster)} : messages::snapshot{};
  recent_.add_to(result, clock_());
  result.shadow = tally();
  return result;
}

} // namespace usher::actors
