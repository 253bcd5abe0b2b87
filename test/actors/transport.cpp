// What is mended in CAF's I/O module. Real connections are tested in test/cli.

#include "usher/actors/remote/io_repairs.hpp"
#include "usher/test/support/test.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/io/middleman.hpp>

#include <future>

namespace usher::test::transport_suite {

using namespace actors;

namespace {

struct networked : caf::actor_system_config {
  networked() {
    load<caf::io::middleman>();
    load_io_repairs(*this);
  }
};

} // namespace

TEST(two systems with one host and process id are different nodes) {
  networked one;
  networked other;
  CHECK(caf::actor_system{one}.node() != caf::actor_system{other}.node());
}

TEST(a system ends though an actor writes to the broker after that has ended) {
  std::promise<void> broker_ended;
  bool has_written = false;
  {
    networked config;
    caf::actor_system system{config};
    const auto broker = broker_of(system);
    broker->attach_functor([&] { broker_ended.set_value(); });
    const auto write_at_exit = [&](caf::event_based_actor* self, const caf::actor& receiver) {
      self->attach_functor([&, receiver, self] {
        broker_ended.get_future().wait();
        has_written = true;
        caf::anon_send(receiver, caf::actor{self}, receiver);
      });
    };
    system.spawn<caf::detached>(write_at_exit, broker);
  }
  CHECK(has_written);
}

} // namespace usher::test::transport_suite
