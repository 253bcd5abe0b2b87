// Every actor of the real process is made to throw.

#include "usher/actors/admin/admin_actor.hpp"
#include "usher/actors/cluster/api_cluster_actor.hpp"
#include "usher/actors/cluster/api_lease_actor.hpp"
#include "usher/actors/scheduler.hpp"
#include "usher/test/support/deterministic_runtime.hpp"
#include "usher/test/support/loopback_listener.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::supervision_suite {
namespace {

class process {
public:
  explicit process(bool elects) {
    const model::logger logger{[this](auto, int, auto line) { log.emplace_back(line); }, 0};
    actors::scheduler_settings settings{.profiles = profile_of(), .log = logger};
    if (elects)
      settings.election = {
        "me", {.lease_duration = std::chrono::hours{2}, .renew_deadline = std::chrono::hours{1}}};
    const actors::api_access access{client_, {}, logger};
    auto& system = runtime.system;
    const auto lease = elects ? spawn_api_lease(system, access, {"space", "name"}) : messages::lease_actor{};
    const auto cluster = spawn_api_cluster(system, access, "host");
    const auto scheduler = spawn_scheduler(system, settings, cluster, lease);
    const auto admin = actors::spawn_admin(
      system, {.server = https_, .scheduling = client_, .has_own_thread = false, .log = logger});
    const auto keep = [this](const auto&... each) { roots_ = {caf::actor_cast<caf::actor>(each)...}; };
    elects ? keep(cluster, scheduler, admin, lease) : keep(cluster, scheduler, admin);
    const auto note = [this](const caf::error& reason) { has_failed |= static_cast<bool>(reason); };
    scheduler->attach_functor(note); // The program exits with status 1 when either of these ends.
    admin->attach_functor(note);
    caf::anon_send(admin, messages::oversee{scheduler});
    settle();
  }
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  ~process() { end(); }

  void settle() {
    while (runtime.step()) {
    }
  }

  void end() {
    for (const auto& each : std::exchange(roots_, {}))
      caf::anon_send_exit(each, caf::exit_reason::user_shutdown);
    settle();
  }

  strings log;
  bool has_failed = false;

private:
  loopback_listener server_; ///< It never answers, so the client's thread sends the actors nothing.
  std::shared_ptr<apiclient::client> client_ =
    std::make_shared<apiclient::client>(server_.endpoint, apiclient::client_options{});
  std::shared_ptr<actors::https_server> https_ =
    std::make_shared<actors::https_server>(actors::serving_settings{"127.0.0.1", 0}, model::logger{});

public:
  deterministic_runtime runtime;

private:
  std::vector<caf::actor> roots_;
};

} // namespace

TEST(an actor that throws is replaced or fails the process and none is left behind) {
  std::set<std::string> victims;
  for (const bool elects : {false, true}) {
    const auto actors = process{elects}.runtime.living().size();
    for (std::size_t position = 0; position < actors; ++position) {
      process usher{elects};
      auto* victim = usher.runtime.living().at(position);
      const std::string name = victim->name();
      const story told{name};
      victims.insert(name.substr(name.find('.') + 1));
      deterministic_runtime::make_throw(victim);
      usher.settle();
      CHECK_EQUAL(usher.log.at(0), name + " failed: a planted fault");
      CHECK_EQUAL(usher.has_failed, name != "usher.shard");
      if (!usher.has_failed)
        CHECK_EQUAL(usher.runtime.living().size(), actors);
      usher.end();
      CHECK_EQUAL(usher.runtime.living().size(), 0);
    }
  }
  CHECK_EQUAL(victims, {"admin", "api-cluster", "api-lease", "binder", "coordinator", "elector", "informer",
                        "informer-group", "queue", "reporter", "shard", "supervisor"});
}

} // namespace usher::test::supervision_suite
