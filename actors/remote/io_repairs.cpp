#include "usher/actors/remote/io_repairs.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>

#include <random>
#include <unistd.h>

namespace usher::actors {
namespace {

/// The I/O module starts before this one, and stops after it.
class io_repairs final : public caf::actor_system::module {
public:
  explicit io_repairs(caf::actor_system& system) : system_(&system) {}

  static module* make(caf::actor_system& system, caf::detail::type_list<> /*options*/) {
    return new io_repairs{system};
  }

  /// CAF makes its node id from MAC addresses and the process id, both of which containers may share. It
  /// would then take two workers for one.
  void init(caf::actor_system_config& /*config*/) override {
    caf::node_id::default_data::host_id_type host;
    std::random_device source;
    std::ranges::generate(host, [&] { return static_cast<std::uint8_t>(source()); });
    const_cast<caf::node_id&>(system_->node()) = caf::make_node_id(getpid(), host);
  }

  /// CAF ends its broker with the mailbox open. A message left there, such as the news of a shard's death,
  /// keeps its sender alive, and the system waits for that sender's thread for ever.
  void stop() override {
    auto* const loop = &system_->middleman().backend();
    loop->dispatch([loop, handle = broker_of(*system_)] {
      auto& broker = static_cast<caf::io::broker&>(*caf::actor_cast<caf::abstract_actor*>(handle));
      broker.context(loop);
      broker.quit();
      broker.finalize();
      broker.caf::scheduled_actor::cleanup({}, loop);
    });
  }

  void start() override {}
  id_t id() const override { return network_manager; }
  void* subtype_ptr() override { return this; }

private:
  caf::actor_system* system_;
};

} // namespace

void load_io_repairs(caf::actor_system_config& config) {
  config.load<io_repairs>();
}

caf::actor broker_of(caf::actor_system& system) {
  return system.middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP"));
}

} // namespace usher::actors
