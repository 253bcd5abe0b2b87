#include "usher/actors/binder/bind_run.hpp"

#include "usher/actors/binder/amendment_run.hpp"

#include <utility>

namespace usher::actors {
namespace {

using namespace std::chrono_literals;

/// Whether a refusal means that the pod is bound, or may be. The watch will tell where.
bool says_assigned(const model::write_result& result) {
  return result.status == 409 && result.message.find("already assigned") != std::string::npos;
}

} // namespace

bind_run::next bind_run::run_plugins(model::instant now) {
  const auto& enabled = binding_->profile->bind;
  while (plugins_run_ < enabled.size()) {
    const auto& plugin = enabled[plugins_run_++];
    auto answer = plugin->bind(binding_->seen_by(plugin.id));
    if (answer.verdict.skipped())
      continue;
    if (!answer.verdict.passed()) {
      note_failure(plugin.id, answer.verdict);
      return fail_unless_in_doubt(now);
    }
    const auto* usual = std::get_if<model::bind_pod>(&answer.binding);
    if (!policy_.uses_custom_binds)
      answer.task = nullptr;
    if (usual != nullptr ? !usual->pod : !policy_.uses_custom_binds)
      answer.binding = model::bind_pod{binding_->attempt->pod, binding_->node};
    plugin_ = plugin.id;
    chosen_ = std::move(answer);
    return send();
  }
  failure_ = plugins::failure::error("every Bind plugin skipped the pod");
  return fail_unless_in_doubt(now);
}

bind_run::next bind_run::on_write_result(const model::write_result& result, model::instant now) {
  if (result.succeeded() && !is_confirming_)
    return next::bound;
  if (says_assigned(result))
    return next::wait;
  if (!is_confirming_) {
    note_failure(plugin_, plugins::verdict::error(result.message));
    if (result.unknown)
      in_doubt_until_ = now + request_lifetime;
  } else if (result.succeeded()) {
    in_doubt_until_.reset();
  }
  return fail_unless_in_doubt(now);
}

bind_run::next bind_run::on_task_result(const plugins::verdict& answer, model::instant now) {
  if (answer.code == plugins::code::success) {
    // The watch decides. If it never shows the pod bound, a read does, or the binding fails.
    note_failure(plugin_, plugins::verdict::error("it reported success, but the pod is not bound"));
    retry_at_ = in_doubt_until_ = now + request_lifetime;
    return next::wait;
  }
  if (answer.is_fleeting)
    in_doubt_until_ = now + request_lifetime;
  if (answer.skipped())
    return next::next_plugin;
  note_failure(plugin_, answer);
  return fail_unless_in_doubt(now);
}

bind_run::next bind_run::retry(model::instant now) {
  retry_at_.reset();
  is_confirming_ = in_doubt_until_ <= now;
  if (is_confirming_)
    return next::confirm_unbound;
  // The service that a task calls may be gone for good, and the pod's next attempt may have a newer profile.
  const bool has_tried_task_enough = chosen_->task && unanswered_ >= tries_before_telling;
  if (may_resend_ && !has_tried_task_enough)
    return send();
  retry_at_ = in_doubt_until_;
  return tell_once();
}

void bind_run::note_failure(plugins::plugin_id plugin, const plugins::verdict& answer) {
  failure_ = conclude_rejected(*binding_->profile, "Bind", plugin, answer);
}

bind_run::next bind_run::fail_unless_in_doubt(model::instant now) {
  if (!in_doubt_until_)
    return next::failed;
  retry_at_ = now + model::back_off(100ms, 10s, ++unanswered_);
  return unanswered_ == tries_before_telling ? tell_once() : next::wait;
}

bind_run::next bind_run::tell_once() {
  return std::exchange(has_told_, true) ? next::wait : next::tell_and_wait;
}

} // namespace usher::actors
