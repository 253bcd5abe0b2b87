#pragma once

#include "usher/messages/binder.hpp"
#include "usher/messages/cluster.hpp"

#include <deque>
#include <set>

namespace usher::actors {

/// The binding cycles in flight: the wait after Permit, then PreBind, Bind and PostBind. Tell it what has
/// arrived, then call `advance` and send what that returns.
///
/// A bind whose outcome is unknown may still commit. So it is sent again, for as long as it takes, until it
/// succeeds or the watch shows what has become of the pod. From then on a refusal proves nothing, since it
/// says nothing about the earlier request.
class binder {
public:
  struct outbox {
    std::vector<messages::ticketed_write> writes;
    messages::binder_news news;
  };

  explicit binder(plugins::profiles_ptr profiles) : profiles_(std::move(profiles)) {}

  void receive(const messages::binder_orders& orders, model::instant now);
  void receive(const messages::writes_finished& finished, model::instant now);

  [[nodiscard]] outbox advance(model::instant now);
  std::optional<model::instant> next_deadline() const;

private:
  struct wait {
    plugins::plugin_wait terms;
    model::instant until;
  };

  struct cycle {
    messages::binding_ptr binding;
    const plugins::profile* rules = nullptr;
    std::size_t pre_binds_run = 0;
    std::vector<wait> waits;
    std::vector<model::write> writes; ///< Those of the PreBind plugin at hand, last first.
    plugins::plugin_id writer = 0;    ///< Whose write is in flight.
    bool in_flight = false;
    std::optional<plugins::failure> doomed; ///< It ends so once no write is in flight.
    std::optional<std::string> settled_on;

    std::optional<model::write> bind; ///< Set once the bind has been sent.
    unsigned unanswered = 0;
    std::optional<model::instant> resend_at;

    std::optional<model::instant> deadline; ///< Its entry in `deadlines_`.
    bool said_waiting = false;
  };

  /// Takes the cycle as far as it can go. It may end, which destroys it.
  void drive(cycle& run, model::instant now);
  void run_pre_bind(cycle& run, model::instant now);
  void run_bind(cycle& run);
  void on_bind_result(cycle& run, const model::write_result& result, model::instant now);
  void deliver_signals(model::instant now);
  void send(cycle& run, model::write what);
  void pause(cycle& run);
  void set_deadline(cycle& run, std::optional<model::instant> when);
  void finish(cycle& run, std::optional<plugins::failure> why);

  plugins::profiles_ptr profiles_;
  std::unordered_map<model::pod_uid, cycle> cycles_;
  std::unordered_map<messages::ticket, model::pod_uid> in_flight_;
  std::set<std::pair<model::instant, model::pod_uid>> deadlines_;
  std::deque<plugins::wait_signal> signals_;
  messages::ticket tickets_ = 0;
  outbox out_;
};

} // namespace usher::actors
