#include "usher/actors/coordinator/moves/rebalancer.hpp"

#include "usher/actors/coordinator/moves/move_proof.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/model/words.hpp"
#include "usher/plugins/rebalancing/rebalancing.hpp"

namespace usher::actors {
namespace {

/// Budgets, nodes and rollouts change without a word to it, so while it waits for those it looks this often.
constexpr auto between_looks = std::chrono::seconds{1};
constexpr auto longest_takeover = std::chrono::seconds{10};
/// An owner whose move has failed is left alone for so many pauses, so that the others get their turn.
constexpr int pauses_for_an_owner = 4;
constexpr auto state_labels =
  std::to_array<std::string_view>({"idle", "planning", "moving", "resting", "stopped"});

} // namespace

rebalancer::rebalancer(clients& peers, model::config_map_name store, model::logger log)
  : peers_(peers), log_(std::move(log)), rests_(peers), store_(peers, std::move(store), log_),
    moves_(peers, owners_, store_, log_) {
  for (const auto& pod : peers.cache.all_pods())
    observe(model::update<model::pod>{nullptr, pod});
  adopt_settings();
}

void rebalancer::adopt_settings() {
  settings_ = plugins::rebalancing::of(*peers_.cache.profiles());
  if (settings_)
    moves_.timeout = settings_->timeout;
  if (run_)
    run_->drop("the configuration has changed");
  plan_at_.reset();
  due_at_ = model::instant::min();
}

void rebalancer::observe(const model::update<model::pod>& update) {
  if (update.before)
    owners_.count(*update.before, -1);
  if (update.after)
    owners_.count(*update.after, 1);
  const bool may_go_on = rests_.observe(update) && !rest_cause_.empty();
  if (moves_.observe(update) || may_go_on)
    due_at_ = model::instant::min();
}

void rebalancer::receive(const messages::evictions_ended& news) {
  for (const auto& [step, answer] : news.move_steps) {
    if (const auto* eviction = std::get_if<model::evict_pod>(&step))
      moves_.receive(*eviction, answer);
    else
      store_.receive(step, answer);
    due_at_ = model::instant::min();
  }
}

void rebalancer::receive(messages::plan_made made) {
  ordered_.value().result = std::move(made);
  due_at_ = model::instant::min();
}

std::optional<messages::plan_order> rebalancer::advance() {
  const auto now = peers_.meter.now();
  if (!plan_at_) {
    plan_at_ = now + (settings_ ? settings_->interval : model::duration{});
    due_at_ = now;
  }
  if (now < due_at_)
    return std::nullopt;
  take_over();
  moves_.review();
  due_at_ = model::instant::max();
  rest_cause_.clear();
  evict_pods();
  take_ended_moves();
  if (ordered_ && ordered_->result) {
    auto [ordered_at, profiles, made] = *std::exchange(ordered_, std::nullopt);
    plan_time_ = now - ordered_at;
    if (settings_ && profiles == peers_.cache.profiles())
      take_plan(std::move(made).value(), *settings_);
  }
  if (run_ && settings_)
    carry_out(*run_, *settings_);
  if (run_ && run_->review(!moves_.all().empty(), moves_.timeout))
    end_plan();
  auto order = settings_ && !run_ && !ordered_ && !is_taking_over_ ? order_plan(*settings_) : std::nullopt;
  store_moves();
  peers_.publish_changes();

  if (run_ || !moves_.all().empty() || !rest_cause_.empty() || is_taking_over_)
    due_at_ = move_at_ > now ? std::min(move_at_, now + between_looks) : now + between_looks;
  else if (settings_ && !ordered_)
    due_at_ = std::max(plan_at_.value_or(now), stopped_until_);
  due_at_ = std::min(due_at_, store_.next_try());
  return order;
}

void rebalancer::take_over() {
  const auto now = peers_.meter.now();
  if (settings_ && !taken_over_by_)
    taken_over_by_ = now + longest_takeover;
  if (auto found = store_.take_found()) {
    for (auto& each : found->replacements)
      history_.add_landed(std::move(each), now);
    moves_.adopt(std::move(found->under_way));
  }
  is_taking_over_ = store_.is_reading() && now < taken_over_by_;
}

void rebalancer::store_moves() {
  if (!taken_over_by_)
    return;
  model::stored_moves wanted;
  for (const auto& each : moves_.all())
    wanted.under_way.push_back(each.record);
  history_.add_to(wanted, peers_.meter.now());
  store_.sync(std::move(wanted));
}

bool rebalancer::must_rest() {
  rest_cause_ = rests_.cause([&](const model::pod_uid& uid) { return moves_.is_replacement(uid); });
  return !rest_cause_.empty();
}

/// Storing has taken time, so each move is proved once more.
void rebalancer::evict_pods() {
  for (auto next = moves_.all().begin(); next != moves_.all().end();) {
    auto& each = *next++;
    if (each.phase != move_tracker::phase::stored)
      continue;
    const auto& plan = each.plan;
    auto objection = !settings_ || peers_.meter.now() < stopped_until_ ? "rebalancing has stopped"
                     : !owners_.is_whole(*plan.pod, peers_.cache.nodes())
                       ? "its owner's pods are not all Ready"
                       : objection_to(plan, *settings_, peers_);
    if (!objection.empty())
      moves_.cancel(each, std::move(objection));
    else if (!must_rest())
      moves_.evict(each);
    else if (each.deadline <= peers_.meter.now())
      moves_.cancel(each, "rebalancing rests " + rest_cause_);
  }
}

void rebalancer::take_ended_moves() {
  using enum move_tracker::result;
  const auto given = settings_.value_or(plugins::rebalancing_settings{});
  for (const auto& each : moves_.take_ended()) {
    const auto& [plan, result, reason, replacement] = each;
    history_.add(each, peers_.meter.now(),
                 result == failed ? pauses_for_an_owner * given.pause_after_failure : 2 * given.interval);
    if (result == moved)
      peers_.reporter.report_move(*replacement, model::event_reason::rebalanced,
                                  fmt::format("Replaces {}, which was on {}, for {}: {}", plan.pod->name,
                                              plan.from, name_of(plan.goal), plan.why));
    else if (result == failed)
      stop_for(each, given);
    else
      log_.info(0, "the move of {} to {} is called off: {}", plan.pod->full_name(), plan.to, reason);
    if (result != moved && run_) // The later moves may count on that one.
      run_->drop("the move of " + plan.pod->full_name() + " has not gone as planned");
  }
}

void rebalancer::stop_for(const move_tracker::ended_move& failed,
                          const plugins::rebalancing_settings& given) {
  const auto& plan = failed.plan;
  stopped_until_ = peers_.meter.now() + given.pause_after_failure;
  stopped_for_ = fmt::format("the move of {} has failed: {}", plan.pod->full_name(), failed.reason);
  const auto note =
    fmt::format("stops for {}, as {}", model::format_duration(given.pause_after_failure), stopped_for_);
  log_.warning("rebalancing {}", note);
  peers_.reporter.report_move(failed.replacement ? *failed.replacement : *plan.pod,
                              model::event_reason::rebalancing_stopped, "Rebalancing " + note);
}

void rebalancer::take_plan(messages::plan_made made, const plugins::rebalancing_settings& given) {
  plan_at_ = peers_.meter.now() + given.interval;
  if (!made.problem.empty()) {
    log_.error("cannot plan moves: {}", made.problem);
    return;
  }
  ++plans_;
  were_hot_ = std::move(made.plan.hot);
  log_.info(made.plan.moves.empty() ? 2 : 0, "the plan has {}, and empties {}",
            model::counted(made.plan.moves.size(), "move"), model::counted(made.plan.emptied.size(), "node"));
  if (!made.plan.moves.empty() && peers_.meter.now() >= stopped_until_)
    run_.emplace(std::move(made.plan), peers_, owners_);
}

void rebalancer::carry_out(plan_run& run, const plugins::rebalancing_settings& given) {
  const auto now = peers_.meter.now();
  if (run.waiting().empty() || must_rest() || now < move_at_ ||
      std::cmp_greater_equal(moves_.all().size(), given.concurrent_moves))
    return;
  if (auto next = run.take_next(moves_.all(), given)) {
    moves_.begin(std::move(*next));
    move_at_ = now + model::duration{std::chrono::minutes{1}} / given.moves_a_minute;
  }
}

void rebalancer::end_plan() {
  auto& run = run_.value();
  if (!run.dropped().empty())
    log_.info(0, "the rest of the plan is dropped: {}", run.dropped());
  run.release_all();
  plan_at_ =
    peers_.meter.now() + (settings_ && !run.has_outlived() ? settings_->interval : model::duration{});
  run_.reset();
}

std::optional<messages::plan_order> rebalancer::order_plan(const plugins::rebalancing_settings& given) {
  const auto now = peers_.meter.now();
  if (now < std::max(plan_at_.value_or(now), stopped_until_) || !moves_.all().empty() || must_rest())
    return std::nullopt;
  ordered_ = {now, peers_.cache.profiles()};
  messages::plan_order order{
    peers_.cache.snapshot(true), peers_.cache.nodes().time(), given, {.were_hot = were_hot_}};
  history_.add_to(order.limits, now);
  return order;
}

bool rebalancer::is_evicting() const {
  return std::ranges::any_of(moves_.all(), [&](const move_tracker::move& each) {
    const auto pod = peers_.cache.find(each.plan.pod->uid);
    return each.phase >= move_tracker::phase::evicting && pod && !pod->terminating;
  });
}

rebalancer::state rebalancer::current_state() const {
  return peers_.meter.now() < stopped_until_ ? state::stopped
         : !rest_cause_.empty()              ? state::resting
         : run_ || !moves_.all().empty()     ? state::moving
         : ordered_                          ? state::planning
                                             : state::idle;
}

std::optional<messages::rebalancing_report> rebalancer::report() const {
  if (!settings_ || !plan_at_)
    return std::nullopt;
  const auto until = [&](model::instant then) {
    return model::format_duration(
      std::chrono::ceil<std::chrono::seconds>(std::max(then - peers_.meter.now(), {})));
  };
  messages::rebalancing_report result{.planned = run_ ? run_->waiting().size() : 0};
  switch (current_state()) {
  case state::idle:
    result.state = "The next plan is made in " + until(*plan_at_);
    break;
  case state::planning:
    result.state = "A plan is being made";
    break;
  case state::moving:
    result.state = run_ && !run_->obstacle().empty() ? "The next move waits, as " + run_->obstacle()
                                                     : "Pods are being moved";
    break;
  case state::resting:
    result.state = "It rests " + rest_cause_;
    break;
  case state::stopped:
    result.state = fmt::format("It has stopped for another {}, as {}", until(stopped_until_), stopped_for_);
    break;
  }
  for (const auto& each : moves_.all())
    result.moves.insert(result.moves.begin(), line_for(each.plan, each.progress()));
  history_.add_to(result);
  return result;
}

void rebalancer::add_to(model::readings& result) const {
  namespace metrics = model::metrics;
  if (!settings_)
    return;
  for (const auto& label : state_labels)
    result.add(metrics::rebalancing_state, {std::string{label}},
               plan_at_ && label == state_labels[static_cast<std::size_t>(current_state())] ? 1 : 0);
  result.add(metrics::rebalancing_plans, {}, plans_);
  result.add(metrics::rebalancing_plan_seconds, {}, std::chrono::duration<double>{plan_time_}.count());
  for (const auto goal : settings_->goals)
    result.add(metrics::planned_moves, {std::string{name_of(goal)}},
               run_ ? std::ranges::count(run_->waiting(), goal, &scheduling::planned_move::goal) : 0);
  history_.add_to(result, settings_->goals);
}

} // namespace usher::actors
