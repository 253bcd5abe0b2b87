#pragma once

#include "usher/actors/run_policy.hpp"
#include "usher/plugins/runtime/binding.hpp"

namespace usher::actors {

/// Bind for one pod: runs the Bind plugins, and follows the *bind*, which is the request or the task of the
/// plugin that takes the pod, until its outcome is definite. Each call says what is to be done next.
///
/// A bind whose outcome is unknown may still commit: it is *in doubt*. So it is sent again, for as long as
/// the node suits the pod, until it succeeds or the watch shows what has become of the pod. A later refusal
/// says nothing about the earlier bind. The run fails only once that bind has expired and a read shows the
/// pod unbound.
class bind_run {
public:
  /// The user is told after this many tries without a definite answer.
  static constexpr unsigned tries_before_telling = 4;

  enum class next : std::uint8_t {
    send_request,    ///< Send `chosen().binding`, then call `on_write_result`.
    run_task,        ///< Run `chosen().task`, then call `on_task_result`.
    confirm_unbound, ///< Send that read, then call `on_write_result`.
    wait,            ///< For the watch. If there is a `retry_at`, call `retry` then.
    tell_and_wait,   ///< The same, and the user is to hear of `failure`. It comes at most once.
    next_plugin,     ///< The task has skipped the pod. Call `run_plugins` again.
    bound,
    failed, ///< With `failure`. No bind can still commit.
  };

  /// `binding` has to outlive the run.
  bind_run(const plugins::binding& binding, run_policy policy) : binding_(&binding), policy_(policy) {}

  /// Asks the plugins that have not been asked, until one does not skip the pod.
  [[nodiscard]] next run_plugins(model::instant now);
  [[nodiscard]] next on_write_result(const model::write_result& result, model::instant now);
  [[nodiscard]] next on_task_result(const plugins::verdict& answer, model::instant now);
  [[nodiscard]] next retry(model::instant now);
  /// The node no longer suits the pod, so a bind in doubt is left to expire.
  void stop_resending() { may_resend_ = false; }

  /// Whether a plugin has taken the pod.
  bool has_chosen() const { return chosen_.has_value(); }
  const plugins::bind_result& chosen() const { return *chosen_; }
  bool is_in_doubt() const { return in_doubt_until_.has_value(); }
  std::optional<model::instant> retry_at() const { return retry_at_; }
  /// Why the last try did not succeed.
  const plugins::failure& failure() const { return failure_; }

private:
  next send() const { return chosen_->task ? next::run_task : next::send_request; }
  void note_failure(plugins::plugin_id plugin, const plugins::verdict& answer);
  next fail_unless_in_doubt(model::instant now);
  next tell_once();

  const plugins::binding* binding_;
  run_policy policy_;
  std::size_t plugins_run_ = 0;
  std::optional<plugins::bind_result> chosen_;
  plugins::plugin_id plugin_ = 0; ///< Whose bind `chosen_` is.
  plugins::failure failure_;
  std::optional<model::instant> in_doubt_until_; ///< A bind that was sent may commit until then.
  std::optional<model::instant> retry_at_;
  unsigned unanswered_ = 0;
  bool is_confirming_ = false; ///< The last write was `confirm_unbound`, and not a bind.
  bool may_resend_ = true;
  bool has_told_ = false;
};

} // namespace usher::actors
