#include "usher/actors/remote/connector.hpp"
#include "usher/actors/remote/io_repairs.hpp"
#include "usher/actors/shell.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/io/middleman.hpp>
#include <caf/openssl/manager.hpp>

namespace usher::actors {

/// From the connector's thread.
struct dial_ended {
  std::string address;
  caf::io::scribe_ptr link;
  messages::dialled failure; ///< If there is no link.
  bool is_retry = false;
};

} // namespace usher::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::actors::dial_ended)

namespace usher::actors {
namespace {

using namespace messages;
using interface_names = std::set<std::string>;

using whole_network = network_actor::extend<caf::reacts_to<addresses_found>, caf::reacts_to<dial_ended>>;

/// Answers each question once for all who have asked it. A connection is kept for as long as it lasts.
class worker_network {
public:
  worker_network(whole_network::pointer self, const transport_settings& settings)
    : self_(self), broker_(broker_of(self->system())), connector_(self->system(), settings) {}

  auto look_up(const std::string& name) {
    if (lookups_[name].empty())
      connector::look_up(name, mailer());
    return lookups_[name].emplace_back(self_->make_response_promise<addresses_found>());
  }

  void found(const addresses_found& result) { answer(lookups_, result.name, result); }

  auto dial(const std::string& address) {
    auto promise = dials_[address].emplace_back(self_->make_response_promise<dialled>());
    if (const auto known = workers_.find(address); known != workers_.end())
      answer(dials_, address, dialled{known->second});
    else if (dials_[address].size() == 1)
      start_dial(address);
    return promise;
  }

  void connect(dial_ended ended) {
    if (!ended.link) {
      answer(dials_, ended.address, ended.failure);
      return;
    }
    const auto conclude = [this, address = ended.address](const caf::strong_actor_ptr& published) {
      const auto worker = caf::actor_cast<worker_endpoint>(published);
      if (worker)
        self_->monitor(workers_[address] = worker);
      answer(dials_, address, dialled{worker, worker ? "" : "the connection ended before it named a worker"});
    };
    self_
      ->request(caf::actor_cast<broker_actor>(broker_), caf::infinite, caf::connect_atom_v,
                std::move(ended.link), std::uint16_t{0})
      .then([conclude](const caf::node_id&, const caf::strong_actor_ptr& published,
                       const interface_names&) { conclude(published); },
            [this, conclude, address = ended.address, is_retry = ended.is_retry](const caf::error& why) {
              // CAF counts the silence of a new connection from the start of time, until it has read from it.
              why == caf::sec::connection_timeout && !is_retry ? start_dial(address, true)
                                                               : conclude(nullptr);
            });
  }

  void forget(const caf::actor_addr& worker) {
    std::erase_if(workers_, [&](const auto& each) { return each.second.address() == worker; });
  }

private:
  using broker_actor =
    caf::typed_actor<caf::replies_to<caf::connect_atom, caf::io::scribe_ptr, std::uint16_t>::with<
      caf::node_id, caf::strong_actor_ptr, interface_names>>;
  template <class Reply>
  using askers = std::map<std::string, std::vector<caf::typed_response_promise<Reply>>>;

  void start_dial(const std::string& address, bool is_retry = false) {
    connector_.dial(
      address,
      [mail = mailer(), address, is_retry](caf::io::scribe_ptr link) {
        mail(dial_ended{address, std::move(link), {}, is_retry});
      },
      [mail = mailer(), address](const link_error& why) {
        mail(dial_ended{address, nullptr, {{}, why.what(), why.is_refusal}});
      });
  }

  template <class Reply>
  static void answer(askers<Reply>& waiting, const std::string& question, const Reply& reply) {
    for (auto all = waiting.extract(question); auto& promise : all.mapped())
      promise.deliver(reply);
  }

  mail_slot<whole_network> mailer() const { return mail_slot<whole_network>{self_->address()}; }

  whole_network::pointer self_;
  caf::actor broker_;
  askers<addresses_found> lookups_;
  askers<dialled> dials_;
  std::map<std::string, worker_endpoint> workers_; ///< By address.
  connector connector_;
};

struct network_state {
  static inline const char* name = "usher.network";
  std::optional<actors::worker_network> network;
};

whole_network::behavior_type serve_network(whole_network::stateful_pointer<network_state> self,
                                           const transport_settings& settings) {
  log_exceptions(self, settings.log);
  auto& network = self->state.network.emplace(self, settings);
  self->set_down_handler([&network](const caf::down_msg& news) { network.forget(news.source); });
  return {
    [&network](const look_up& request) { return network.look_up(request.name); },
    [&network](const dial& request) { return network.dial(request.address); },
    [&network](const addresses_found& result) { network.found(result); },
    [&network](dial_ended& ended) { network.connect(std::move(ended)); },
  };
}

} // namespace

void configure_transport(caf::actor_system_config& config, const shard_credentials& credentials) {
  // No type of actor is registered, so a peer can spawn none.
  config.add_message_type<scheduling::shard_request>("usher::shard_request")
    .add_message_type<scheduling::shard_reply>("usher::shard_reply")
    .add_message_type<attach>("usher::attach")
    .add_message_type<attached>("usher::attached")
    .add_message_type<worker_leaving>("usher::worker_leaving");
  config.load<caf::io::middleman>().load<caf::openssl::manager>();
  load_io_repairs(config);
  const auto files = credentials.copies();
  config.openssl_cafile = files.authorities;
  config.openssl_certificate = files.certificate;
  config.openssl_key = files.key;
  config.set("middleman.heartbeat-interval", caf::timespan{longest_silence / 6});
  config.set("middleman.connection-timeout", caf::timespan{longest_silence});
  // Decoding a message where it is read saves waking another thread.
  config.set("middleman.workers", 0);
  // These would dial and listen, which is the connector's job. So they need no threads.
  config.set("middleman.attach-utility-actors", true);
}

network_actor spawn_network(caf::actor_system& system, const transport_settings& settings) {
  return system.spawn(serve_network, settings);
}

std::shared_ptr<void> publish_worker(const worker_endpoint& worker, const std::string& address,
                                     const transport_settings& settings) {
  auto& system = worker.home_system();
  auto listener = std::make_shared<connector>(system, settings);
  const auto taken =
    listener->listen(address, [broker = broker_of(system), worker](caf::io::scribe_ptr link) {
      caf::anon_send(broker, caf::publish_atom_v, std::move(link), std::uint16_t{1},
                     caf::actor_cast<caf::strong_actor_ptr>(worker), interface_names{});
    });
  settings.log.info(0, "listening for schedulers on {}", taken);
  return listener;
}

} // namespace usher::actors
