#include "usher/test/support/surroundings/auditor.hpp"

#include "usher/test/support/simulation/protocol_checker.hpp"
#include "usher/test/support/surroundings/workload.hpp"

#include <algorithm>

namespace usher::test {
namespace {

using namespace std::chrono_literals;

/// A request that is repeated without a pause is made 900 times or more in this time.
constexpr auto rate_window = 10s;
/// Each of 22 informers may ask for one discovery document, about once a second.
constexpr std::size_t most_for_one_path = 400;
/// In an outage each Binding of the largest burst is tried 11 times, beside what the informers try.
constexpr std::size_t most_attempts = 3000;
/// The watches, and two tries for each Binding of the largest burst.
constexpr std::size_t most_connections = 450;

/// docs/api-server.md gives 45 s and then 15 s, and docs/operations.md 90 s for a new leader's list. The
/// supervisor looks every 2 s, and the Bindings under way get 5 s.
constexpr model::duration longest_blind = 45s + 15s + 2s + 5s;
constexpr model::duration longest_blind_at_first = 90s + 2s + 5s;

/// Returns how many there are in the window that ends now.
std::size_t add_to_window(std::deque<model::duration>& times, model::duration now) {
  for (times.push_back(now); times.front() <= now - rate_window;)
    times.pop_front();
  return times.size();
}

} // namespace

void auditor::note_attempt(process_id sender) {
  const auto attempts = add_to_window(processes_[sender.number].attempts, scene_->time.now());
  scene_->count("requests");
  scene_->note_peak("requests in 10 s", attempts);
  require(attempts <= most_attempts, "there is no hot loop", "too many requests");
}

void auditor::note_connections(std::size_t open) {
  scene_->note_peak("open connections", open);
  require(open <= most_connections, "open connections stay bounded");
}

void auditor::note_request(process_id sender, const api_request& request, bool is_for_all_pods) {
  require(request.subresource != "binding" || model::parse_duration(request.parameter("timeout")) > 0s,
          "every Binding carries a time-out", request.target);
  require(!request.is_list() || !request.parameter("limit").empty(), "every list has a limit",
          request.target);
  auto& process = processes_[sender.number];
  if (is_for_all_pods && request.is_list())
    process.is_on_first_list = !process.has_listed_as_leader;
  if (request.plural == "events") // Those of a namespace share a path.
    return;
  const auto path = request.target.substr(0, request.target.find('?'));
  const auto repeats = add_to_window(process.requests_by_path[path], scene_->time.now());
  scene_->note_peak("requests for one path in 10 s", repeats);
  require(repeats <= most_for_one_path, "there is no hot loop", path);
}

void auditor::note_page_of_pods(process_id reader, std::optional<std::size_t> version) {
  auto& process = processes_[reader.number];
  process.progress_at = scene_->time.now();
  if (!version)
    return;
  process.pods_seen = *version;
  process.has_listed_as_leader = reader.number == leader_;
  process.is_on_first_list = false;
}

void auditor::note_changes_of_pods(process_id reader, std::size_t version) {
  processes_[reader.number].pods_seen = version;
}

void auditor::note_commit(process_id writer, const revision& change) {
  scene_->trace("process {} commits {} {} {}", writer.number, change.plural, change.key,
                change.at("/spec/nodeName"));
  if (change.plural == "leases") {
    note_lease(writer, change);
    return;
  }
  if (change.plural == "pods")
    check_pod(change);
  require(!scene_->has_election || writer.number == leader_, "no write commits under another's Lease",
          change.key);
}

void auditor::note_lease(process_id writer, const revision& lease) {
  if (lease.at("/spec/holderIdentity").empty()) {
    scene_->count("releases of the Lease");
    return;
  }
  auto& process = processes_[writer.number];
  if (std::exchange(leader_, writer.number) != writer.number) {
    scene_->count("leaders");
    process.progress_at = scene_->time.now();
  }
  has_long_term_ = lease.object.at("spec").at("leaseDurationSeconds").as_int64() > 15;
  if (has_long_term_)
    scene_->count("long terms");
  check_sight(process);
}

void auditor::check_sight(process_record& leader) {
  auto& seen = leader.pods_seen;
  while (seen < store_->version() && store_->at(seen + 1).plural != "pods")
    ++seen;
  if (seen == store_->version())
    return;
  const auto blind_for = scene_->time.now() - std::max(store_->at(seen + 1).made_at, leader.progress_at);
  scene_->note_peak("seconds of a blind leader", blind_for / 1s);
  require(blind_for <= (leader.is_on_first_list ? longest_blind_at_first : longest_blind),
          "a leader is not blind for long", store_->at(seen + 1).key);
}

void auditor::check_pod(const revision& pod) {
  const auto role = pod.at(pod_role::pointer);
  require(role != pod_role::guarded, "no pod under a budget is evicted in place of its equal", pod.key);
  if (!pod.at("/metadata/deletionTimestamp").empty())
    scene_->count("evictions");
  const auto node = pod.at("/spec/nodeName");
  if (node == pod.before->at("/spec/nodeName"))
    return;
  scene_->count("bindings");
  require(role != pod_role::surplus, "a gang that cannot fit has no member bound", pod.key);
  if (node != "roomy")
    require(free_cpus(*store_).find(node)->second >= 0, "no node is overcommitted", node);
}

std::string auditor::neglected_pod() const {
  const auto room = free_cpus(*store_);
  const auto nodes = store_->list("nodes");
  for (const auto* pod : store_->list("pods")) {
    if (!pod->at("/spec/nodeName").empty())
      continue;
    const auto takes_it = [&](const revision* node) {
      return node->at("/metadata/labels/pool") == pod->at("/spec/nodeSelector/pool") &&
             room.find(node->at("/metadata/name"))->second >= cpus_wanted(*pod);
    };
    const auto role = pod->at(pod_role::pointer);
    if (role == pod_role::preemptor || (role != pod_role::surplus && std::ranges::any_of(nodes, takes_it)))
      return "every pod that fits is bound: " + pod->key;
    if (pod->at("/status/conditions/0/reason") != "Unschedulable")
      return "every pod that waits says why: " + pod->key;
  }
  return "";
}

} // namespace usher::test
