#pragma once

#include "usher/model/base/time.hpp"

namespace usher::apiclient {

/// Decides when an exec plugin runs, and whether requests use what it last gave. It reads no clock.
///
/// A credential is renewed ahead of its expiry, and serves meanwhile. After a 401 requests wait for its
/// successor, but only while the plugin runs: between runs, a refused credential is better than none.
class renewal {
public:
  bool is_usable(model::instant now) const { return now < good_until_ && !(is_refused_ && is_coming(now)); }
  /// Whether the plugin is running, or is about to.
  bool is_coming(model::instant now) const { return is_running_ || now >= next_run_; }
  model::instant next_run() const { return is_running_ ? model::instant::max() : next_run_; }

  /// A request needs a credential. The plugin does not run before the first one does.
  void wanted(model::instant now);
  void started() { is_running_ = true; }
  void obtained(std::optional<std::chrono::seconds> lifetime, model::instant now);
  void failed(model::instant now);

  // What the server made of the latest credential.
  void refused();
  void accepted();

private:
  model::instant good_until_ = model::instant::min();
  model::instant next_run_ = model::instant::max();
  model::instant obtained_at_;
  unsigned failures_ = 0;
  unsigned refusals_ = 0;
  bool is_running_ = false;
  bool is_refused_ = false;
};

} // namespace usher::apiclient
