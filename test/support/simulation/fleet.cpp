#include "usher/test/support/simulation/fleet.hpp"

#include "usher/actors/remote/transport.hpp"
#include "usher/actors/remote/worker_actor.hpp"
#include "usher/plugins/built_in.hpp"

#include <caf/typed_event_based_actor.hpp>

namespace usher::test {
namespace {

using namespace messages;

bool is_alive(const worker_actor& process) {
  return process && !process->getf(caf::abstract_actor::is_cleaned_up_flag);
}

} // namespace

fleet::fleet(deterministic_runtime& runtime, simulation_result& tally) : runtime_(&runtime), tally_(&tally) {
  network_ = runtime.system.spawn(
    [](network_actor::pointer /*self*/, fleet* all) -> network_actor::behavior_type {
      return {
        [all](const look_up& request) {
          addresses_found found{request.name};
          for (std::size_t i = 0; i < all->members_.size(); ++i)
            if (all->members_[i].is_listed)
              found.addresses.push_back(std::to_string(i));
          return found;
        },
        [all](const dial& request) {
          const auto& each = all->members_.at(std::stoul(request.address));
          return is_alive(each.process) && !each.frozen_at ? dialled{each.process} : dialled{{}, "no answer"};
        }};
    },
    this);
}

fleet::~fleet() {
  caf::anon_send_exit(network_, caf::exit_reason::kill);
  for (const auto& each : members_)
    caf::anon_send_exit(each.process, caf::exit_reason::kill);
  runtime_->actors.run();
}

void fleet::start(member& each, dice& roll) {
  each = {actors::spawn_worker(runtime_->system, {.identity = fmt::format("worker-{}", ++processes_),
                                                  .plugins = plugins::built_in_plugins,
                                                  .shards = roll.one_of<std::size_t>({1, 1, 2})}),
          {},
          true};
}

void fleet::afflict(dice& roll) {
  const auto now = runtime_->actors.clock().now();
  for (auto& each : members_) {
    if (each.frozen_at && now - *each.frozen_at >= actors::longest_silence) {
      cut_off(each);
      if (roll.one_in(4))
        each.frozen_at.reset();
    }
  }
  auto& each = roll.element_of(members_);
  const auto fate = roll.below(30);
  if (!is_alive(each.process)) {
    if (fate < 8)
      start(each, roll);
  } else if (fate == 0) {
    caf::anon_send_exit(each.process, caf::exit_reason::kill);
  } else if (fate == 1) {
    caf::anon_send(each.process, shut_down{});
  } else if (fate == 2) {
    each.is_listed = !each.is_listed;
  } else if (fate == 3) {
    each.frozen_at = each.frozen_at.value_or(now);
  } else if (fate == 4) {
    cut_off(each);
  }
}

void fleet::cut_off(member& each) {
  if (const auto connection = std::exchange(each.connection, {}))
    caf::anon_send_exit(connection, caf::exit_reason::remote_link_unreachable);
}

void fleet::calm_down() {
  for (auto& each : members_)
    each.frozen_at.reset();
}

void fleet::observe(const caf::scheduled_actor& receiver, caf::mailbox_element& mail) {
  auto& message = mail.content();
  if (message.match_elements<worker_joined>()) {
    const auto& news = message.get_as<worker_joined>(0);
    const auto position = std::stoul(news.worker.address);
    members_.at(position).connection = news.connection;
    for (const auto& shard : news.shards)
      owners_[shard.id()] = {position, news.connection.id()};
    ++tally_->workers_joined;
  } else if (message.match_elements<caf::down_msg>() &&
             std::string_view{receiver.name()} == "usher.coordinator") {
    mourned_.insert(message.get_as<caf::down_msg>(0).source.id());
  } else if (message.match_elements<scheduling::shard_reply>() && mail.sender &&
             owners_.contains(mail.sender->id())) {
    const auto answers = message.get_as<scheduling::shard_reply>(0).answers.size();
    (mourned_.contains(owners_.at(mail.sender->id()).second) ? tally_->late_answers
                                                             : tally_->worker_answers) += answers;
  }
}

bool fleet::is_frozen(const caf::scheduled_actor& actor) const {
  const auto owner = owners_.find(actor.id());
  return owner != owners_.end() && members_.at(owner->second.first).frozen_at;
}

} // namespace usher::test
