#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/election.hpp"

#include <random>

namespace usher::actors {

/// Contends for a Lease by client-go's rules, so that kube-scheduler can be a rival. Tell it what has
/// arrived, then call `advance` and send what that returns.
class election {
public:
  struct outbox {
    std::optional<messages::lease_request> request;
    std::optional<messages::leadership> news;
  };

  election(election_settings settings, model::logger log);

  void receive(messages::lease_reply reply, model::instant now);
  void receive(const messages::lease_changed& nudge);
  void receive(messages::slow_writes news, model::instant now);
  void receive(messages::confirm_alive news, model::instant now);
  void contend();
  void resign(std::optional<model::handover> for_successor = {});

  [[nodiscard]] outbox advance(model::timestamp wall_time, model::instant now);
  std::optional<model::instant> next_deadline() const;

  bool leads() const { return status_.standing == messages::standing::leading; }

private:
  enum class errand : std::uint8_t { none, read, claim, release };

  void on_read(messages::lease_reply reply, model::instant now);
  void on_claimed(model::lease lease, model::instant now);
  void on_failure(const model::write_result& result, model::instant now);
  void wait_for_another_round(model::instant now);
  model::duration term_to_claim(model::instant now) const;
  messages::lease_request claim(model::timestamp wall_time) const;
  messages::lease_request release(model::timestamp wall_time) const;
  void check_permit(model::instant now);
  void become(messages::leadership status);
  bool wants_lease(model::instant now) const { return contends_ && (now < alive_until_ || is_resigning_); }
  /// A leader that is stopping renews no more, but may still release the Lease while that lasts.
  model::instant leads_until() const;
  bool is_ours() const { return known_.spec.holder == settings_.identity; }
  bool is_over() const { return status_.standing >= messages::standing::deposed; }

  election_settings settings_;
  model::logger log_;
  std::minstd_rand random_;
  messages::leadership status_;
  bool has_news_ = false;

  model::lease known_;
  bool is_current_ = false;                          ///< Whether `known_` is good enough to write on.
  model::instant free_from_ = model::instant::min(); ///< When the term of another holder ends.
  model::instant due_ = model::instant::min();

  model::instant alive_until_ = model::instant::max();
  model::duration long_term_{};
  model::instant long_terms_until_ = model::instant::min();

  errand errand_ = errand::none;
  model::instant sent_at_;
  model::duration term_{}; ///< Of the last claim.
  bool was_nudged_ = false;
  bool contends_ = false;
  bool has_claimed_ = false;
  bool had_rival_ = false;
  unsigned failures_ = 0; ///< Since the last write that succeeded, or the last round as a standby.
  bool is_resigning_ = false;
  std::optional<model::handover> inherited_;
  std::optional<model::handover> for_successor_;
};

} // namespace usher::actors
