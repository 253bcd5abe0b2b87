#include "usher/test/support/simulation/replica.hpp"

#include "usher/actors/scheduler.hpp"
#include "usher/messages/internal/snapshot.hpp"

#include <caf/event_based_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

namespace usher::test {
namespace {

using namespace messages;

constexpr std::size_t resumed_binds = 16;
constexpr std::size_t report_windows = 16 + 32 + 64;
/// Beside the results of its own writes, an actor has only a few peers, each with a small window.
constexpr std::size_t other_mail = 64;

bool is_binders(const model::write& what) {
  if (const auto* amendment = std::get_if<model::amend_object>(&what))
    return !std::holds_alternative<model::deallocate_devices>(amendment->change);
  return std::holds_alternative<model::bind_pod>(what) || std::holds_alternative<model::read_object>(what) ||
         std::holds_alternative<model::confirm_unbound>(what);
}

} // namespace

replica::replica(actors::scheduler_settings settings, const history& changes, model::duration clock_offset,
                 flaw planted, simulation_result& tally)
  : settings_(std::move(settings)), history_(&changes), planted_(planted), workers_(runtime_, tally) {
  pass(clock_offset);
  cluster_ = runtime_.system.spawn(
    [](cluster_actor::pointer /*self*/, replica* host) -> cluster_actor::behavior_type {
      return {[host](const subscribe& request) {
                host->sink_ = request.sink;
                host->list_again();
              },
              [host](catch_up) {
                host->is_catching_up_ = true;
                host->list_again();
              },
              [host](const submit_writes& request) { host->accept(request); },
              [host](model::write_permit granted) { host->permit = granted; }};
    },
    this);
  lease_ = runtime_.system.spawn(
    [](lease_actor::pointer /*self*/, replica* host) -> lease_actor::behavior_type {
      return {[host](const watch_lease& request) { host->elector_ = request.listener; },
              [host](const submit_lease_request& order) { host->lease_request = order.request; }};
    },
    this);
  permit = model::write_permit::none(); // Until the actors start.
  scheduler_ = actors::spawn_scheduler(runtime_.system, settings_, cluster_, lease_, workers_.network());
  scheduler_->attach_functor([this] { has_ended_ = true; });
}

replica::~replica() {
  caf::anon_send_exit(scheduler_, caf::exit_reason::kill);
  caf::anon_send_exit(cluster_, caf::exit_reason::kill);
  caf::anon_send_exit(lease_, caf::exit_reason::kill);
  runtime_.actors.run();
  unsent.clear();
}

bool replica::step(std::size_t position) {
  auto* actor = runtime_.choose(position);
  if (actor == nullptr || workers_.is_frozen(*actor))
    return false;
  require(actor->mailbox().blocked() || actor->mailbox().closed() ||
            actor->mailbox().size() <=
              other_mail + std::max(settings_.bind_window + resumed_binds, report_windows),
          "bounded: no mailbox outgrows the windows", actor->name());
  if (auto* next = actor->peek_at_next_mailbox_element()) {
    workers_.observe(*actor, *next);
    observe(*actor, next->content());
  }
  runtime_.actors.run_once();
  require(binds_outstanding_ <= settings_.bind_window + resumed_binds,
          "bounded: the binder keeps to its window");
  require(reports_outstanding_ <= report_windows, "bounded: the reporter keeps to its windows");
  return true;
}

void replica::observe(const caf::scheduled_actor& receiver, caf::type_erased_tuple& message) {
  const auto check = [&]<class... Message>(const Message&... /*kinds*/) {
    ((message.match_elements<Message>() ? checker.observe(message.get_as<Message>(0)) : void()), ...);
  };
  if (planted_ == flaw::returns_are_lost && message.match_elements<queue_request>())
    message.get_mutable_as<queue_request>(0).returned.clear();
  if (planted_ == flaw::holds_end_with_bindings && message.match_elements<binder_news>())
    message.get_mutable_as<binder_news>(0).amended.clear();
  if (planted_ == flaw::nodes_move_without_pods && workers_.hosts(receiver) &&
      message.match_elements<scheduling::shard_request>())
    std::erase_if(message.get_mutable_as<scheduling::shard_request>(0).changes,
                  [](const plugins::change& each) {
                    const auto* placed = std::get_if<plugins::placement_change>(&each);
                    return placed != nullptr && !placed->before && placed->chosen_at == 0;
                  });
  if (planted_ == flaw::placeholders_are_lost && message.match_elements<scheduling::shard_request>())
    std::erase_if(message.get_mutable_as<scheduling::shard_request>(0).changes,
                  [](const plugins::change& each) {
                    const auto* placed = std::get_if<plugins::placement_change>(&each);
                    return placed != nullptr && placed->pod().reservation() != nullptr;
                  });
  check(queue_request{}, queue_reply{}, binder_orders{}, binder_news{}, reports{}, reports_taken{});
  if (message.match_elements<submit_lease_request>())
    require(!std::exchange(is_lease_outstanding_, true), "bounded: the Lease has one request at a time");
}

void replica::list_again() {
  for (auto& each : watches_)
    each.list_ends_at =
      planted_ == flaw::catching_up_reads_a_cache && is_catching_up_ ? each.passed : history_->size();
}

bool replica::watch(std::size_t which, std::size_t most) {
  auto& state = watches_[which];
  if (!sink_ || state.is_awaiting)
    return false;
  cluster_changes batch{.follows_catch_up = is_catching_up_};
  for (; state.passed < history_->size() && batch.updates.size() < most; ++state.passed)
    if ((*history_)[state.passed].index() == which)
      batch.updates.push_back((*history_)[state.passed]);
  if (state.list_ends_at && state.passed >= *state.list_ends_at) {
    state.list_ends_at.reset();
    // The last watch stands for all the other kinds.
    for (auto kind = which; kind < (which + 1 < watches ? which + 1 : model::resource_count); ++kind)
      batch.listed.set(kind);
    for (const auto& kind : settings_.profiles->decoding.kinds.custom())
      if (which + 1 == watches)
        batch.listed.set(kind.id);
  }
  if (batch.updates.empty() && batch.listed.none())
    return false;
  state.is_awaiting = true;
  const auto deliver = [](caf::event_based_actor* self, const change_sink& sink,
                          const cluster_changes& changes, bool* is_awaiting) {
    self->request(sink, caf::infinite, changes)
      .then([is_awaiting](changes_applied) { *is_awaiting = false; }, [](caf::error&) {});
  };
  runtime_.system.spawn(deliver, sink_, std::move(batch), &state.is_awaiting);
  return true;
}

void replica::report_current(model::resource kind) {
  caf::anon_send(sink_, cluster_changes{.watch = watch_report{kind, now()}});
}

void replica::accept(const submit_writes& request) {
  for (const auto& each : request.writes) {
    ++(is_binders(each.write) ? binds_outstanding_ : reports_outstanding_);
    unsent.push_back({each, request.reply_to});
  }
}

void replica::answer(const unsent_write& write, model::write_result result) {
  --(is_binders(write.each.write) ? binds_outstanding_ : reports_outstanding_);
  caf::anon_send(write.writer, writes_finished{{{write.each.ticket, std::move(result)}}});
}

void replica::answer(lease_reply reply) {
  is_lease_outstanding_ = false;
  caf::anon_send(elector_, std::move(reply));
}

void replica::nudge(const std::string& holder) {
  caf::anon_send(elector_, lease_changed{holder});
}

void replica::reconfigure(plugins::profiles_ptr profiles) {
  caf::anon_send(scheduler_,
                 messages::reconfigure{std::move(profiles), settings_.queue, settings_.bind_window});
}

void replica::shut_down() {
  is_stopping_ = true;
  caf::anon_send(scheduler_, messages::shut_down{});
}

void replica::make_throw(std::size_t position) {
  if (const auto living = runtime_.living(); !living.empty())
    deterministic_runtime::make_throw(living[position % living.size()]);
}

model::readings replica::measure() {
  model::readings result;
  runtime_.ask(scheduler_, messages::measure{}, result);
  while (step(0)) {
  }
  return result;
}

std::vector<std::pair<std::string, model::pod_ptr>> replica::placeholders() {
  messages::snapshot seen;
  runtime_.ask(scheduler_, messages::take_snapshot{}, seen);
  while (step(0)) {
  }
  std::vector<std::pair<std::string, model::pod_ptr>> found;
  for (const auto& row : seen.nodes)
    for (const auto& each : row.nominees)
      if (each->reservation() != nullptr)
        found.emplace_back(row.name, each);
  return found;
}

bool replica::has_unsent_bind() const {
  return std::ranges::any_of(unsent, [](const unsent_write& write) { return is_binders(write.each.write); });
}

bool replica::is_at_rest() const {
  const auto is_current = [&](const watch_state& each) {
    return each.passed == history_->size() && !each.list_ends_at && !each.is_awaiting;
  };
  return may_write() && !is_stopping_ && !has_ended_ && !runtime_.actors.has_job() &&
         binds_outstanding_ + reports_outstanding_ == 0 && std::ranges::all_of(watches_, is_current);
}

} // namespace usher::test
