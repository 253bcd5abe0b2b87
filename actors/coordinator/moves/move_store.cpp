#include "usher/actors/coordinator/moves/move_store.hpp"

namespace usher::actors {

void move_store::sync(model::stored_moves wanted) {
  if (wanted != wanted_)
    refused_.reset();
  wanted_ = std::move(wanted);
  if (is_in_flight_ || found_ || refused_ || peers_.meter.now() < retry_at_)
    return;
  retry_at_.reset();
  if (known_ && known_->moves == wanted_)
    return;
  is_in_flight_ = true;
  if (!known_)
    peers_.reporter.take_move_step(model::read_moves{place_});
  else if (known_->resource_version.empty())
    peers_.reporter.take_move_step(model::store_moves{place_});
  else
    peers_.reporter.take_move_step(model::store_moves{place_, known_->resource_version, wanted_});
}

void move_store::receive(const model::write& request, const model::write_result& answer) {
  using namespace std::chrono_literals;
  is_in_flight_ = false;
  const bool is_read = std::holds_alternative<model::read_moves>(request);
  const auto name = fmt::format("the ConfigMap {}/{}", place_.namespace_name, place_.name);
  if (!answer.succeeded() && !(is_read && answer.status == 404)) {
    known_ = nullptr;
    problem_ = fmt::format("cannot {} {}: {}", is_read ? "read" : "write", name, answer.message);
    if (answer.transient() || answer.withheld || answer.status == 401 || answer.status == 409)
      retry_at_ = peers_.meter.now() + model::back_off(100ms, 2s, ++failures_);
    else
      refused_ = answer;
    refused_ ? log_.warning("{}", problem_) : log_.info(1, "{}", problem_);
    return;
  }
  problem_.clear();
  failures_ = is_read ? failures_ : 0;
  if (answer.moves)
    known_ = answer.moves;
  else if (is_read)
    known_ = std::make_shared<const model::moves_config_map>();
  else // A host's cluster may accept the moves and drop them.
    known_ = std::make_shared<const model::moves_config_map>(
      model::moves_config_map{"dropped", std::get<model::store_moves>(request).moves});
  if (!known_->problem.empty())
    log_.warning("{} is ignored, and will be overwritten: {}", name, known_->problem);
  if (!std::exchange(has_read_, true))
    found_ = known_->moves;
}

bool move_store::has(const model::pod_uid& pod) const {
  return known_ && !is_in_flight_ &&
         std::ranges::count(known_->moves.under_way, pod, &model::stored_move::uid) > 0;
}

} // namespace usher::actors
