#pragma once

#include "usher/apiclient/http/http.hpp"
#include "usher/test/support/surroundings/auditor.hpp"
#include "usher/test/support/surroundings/served_apis.hpp"

#include <memory>

namespace usher::test {

/// A connection, as a server sees it.
class client_end {
public:
  virtual ~client_end() = default;

  virtual process_id owner() const = 0;
  /// `on_arrival` is called if the piece reaches the client's machine.
  virtual void send(apiclient::response piece, std::function<void()> on_arrival) = 0;
  virtual void hang_up() = 0;
  virtual bool is_open() const = 0;
  virtual bool has_owner_ended() const = 0;
};

/// One API server, with a watch cache of its own.
///
/// A write may commit at any time until its deadline, even if its connection has closed, since a balancer
/// need not pass that on. Only where there is no election, and so nothing else could prevent it, do the
/// writes of a process end with that process.
class api_server {
public:
  api_server(int number, scene& shared, object_store& store, auditor& checks);

  void receive(const std::shared_ptr<client_end>& from, std::string_view bytes);
  /// To be called when the store has changed, or can be reached again.
  void catch_up();
  /// Forgets the requests under way.
  void restart();

private:
  struct call {
    api_request request;
    std::shared_ptr<client_end> client;
    model::duration deadline{};
    std::size_t watched_up_to = 0;
    bool is_over = false;
  };
  using call_ptr = std::shared_ptr<call>;

  bool has_etcd() const { return scene_->faults.server_without_etcd != number_; }
  model::duration time_for(const api_request& request) const;
  std::optional<apiclient::response> refusal_of(const call& each);
  bool breaks_off();

  void handle_object(const call_ptr& each);
  void handle_list(const call_ptr& each);
  void send_page(call& each, std::size_t version, const std::string& after_key);
  void handle_watch(const call_ptr& each);
  void stream_list(const call_ptr& each);
  void send_changes(call& watch);

  /// Runs `action` after `delay`, or once etcd is back, unless the deadline comes first.
  void with_etcd(const call_ptr& each, model::duration delay, const std::function<void()>& action);
  void send(call& each, apiclient::response piece, std::function<void()> on_arrival = {});

  int number_;
  scene* scene_;
  object_store* store_;
  auditor* auditor_;
  served_apis apis_;
  std::size_t cached_version_ = 0;
  unsigned restarts_ = 0;
  std::vector<call_ptr> watches_;
  std::vector<std::function<void()>> awaiting_etcd_;
};

} // namespace usher::test
