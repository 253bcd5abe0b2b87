#include "usher/test/support/surroundings/replica_seats.hpp"

namespace usher::test {

using namespace std::chrono_literals;

replica_seats::replica_seats(scene& shared, network& route, const auditor& checks)
  : scene_(&shared), network_(&route), auditor_(&checks), seats_(shared.has_election ? 2 : 1) {}

void replica_seats::start() {
  for (int seat = 0; seat < std::ssize(seats_); ++seat)
    scene_->time.after(scene_->between(0s, 500ms), [this, seat] { start(seat); });
}

void replica_seats::start(int seat) {
  const process_id id{seat, ++started_};
  scene_->trace("process {} starts", id.number);
  if (scene_->faults.is_starting || scene_->faults.has_no_route)
    scene_->count("starts while all is refused");
  seats_[seat] = std::make_unique<scheduler_process>(*scene_, id, network_->make_loop(id));
}

void replica_seats::end(int seat) {
  scene_->trace("process {} ends", seats_[seat]->id().number);
  seats_[seat].reset();
  scene_->time.after(1s, [this, seat] { start(seat); });
}

void replica_seats::pass(model::duration span) {
  auto& time = scene_->time;
  for (const auto until = time.now() + span; time.now() < until;) {
    auto next = std::min(until, time.next_due());
    for (const auto& each : seats_)
      next = each ? std::min(next, each->due_at()) : next;
    time.advance_to(next);
    for (const auto& each : seats_) {
      if (each)
        each->run();
      if (each && each->has_ended())
        end(each->id().seat);
    }
  }
}

int replica_seats::leaders_seat() const {
  for (const auto& each : seats_)
    if (each && each->id().number == auditor_->leader())
      return each->id().seat;
  return 0;
}

void replica_seats::afflict(int seat, fault mishap) {
  if (seat >= std::ssize(seats_) || !seats_[seat])
    return;
  auto& process = *seats_[seat];
  scene_->count(mishap);
  scene_->trace("process {} is {}", process.id().number, name_of(mishap));
  if (mishap == fault::killed)
    end(seat);
  else if (mishap == fault::frozen)
    process.freeze(scene_->between(1s, 25s));
  else
    process.shut_down();
}

} // namespace usher::test
