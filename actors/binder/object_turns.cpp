#include "usher/actors/binder/object_turns.hpp"

namespace usher::actors {

bool object_turns::is_first(const model::object_key& key, const model::pod_uid& pod) const {
  return queues_.at(key).pods.front() == pod;
}

void object_turns::end_turn(const model::pod_uid& pod, const model::object_ptr& left) {
  withdraw(left->key, pod);
  if (const auto found = queues_.find(left->key); found != queues_.end()) {
    found->second.latest = left;
    woken_.push_back(found->second.pods.front());
  }
}

void object_turns::withdraw(const model::object_key& key, const model::pod_uid& pod) {
  auto& pods = queues_.at(key).pods;
  std::erase(pods, pod);
  if (pods.empty())
    queues_.erase(key);
}

} // namespace usher::actors
