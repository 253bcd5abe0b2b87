#pragma once

#include "usher/test/support/surroundings/api_request.hpp"
#include "usher/test/support/surroundings/object_store.hpp"
#include "usher/test/support/surroundings/scene.hpp"

namespace usher::test {

/// Checks the promises from outside the schedulers, by what the servers receive, send and store. It throws a
/// broken_promise.
class auditor {
public:
  auditor(scene& shared, const object_store& store) : scene_(&shared), store_(&store) {}

  /// A request has begun, which may never reach a server.
  void note_attempt(process_id sender);
  /// Those that one process has open.
  void note_connections(std::size_t open);
  void note_request(process_id sender, const api_request& request, bool is_for_all_pods);
  void note_commit(process_id writer, const revision& change);
  /// Only the last page has a `version`.
  void note_page_of_pods(process_id reader, std::optional<std::size_t> version);
  void note_changes_of_pods(process_id reader, std::size_t version);

  /// The number of the process that last wrote its name into the Lease, or 0.
  int leader() const { return leader_; }
  bool has_long_term() const { return has_long_term_; }
  /// A pod that fits and is not bound, or that waits and does not say why. Empty if there is none.
  std::string neglected_pod() const;

private:
  struct process_record {
    std::deque<model::duration> attempts;                                ///< The recent ones.
    std::map<std::string, std::deque<model::duration>> requests_by_path; ///< Likewise.
    std::size_t pods_seen = 0;                                           ///< Up to this version.
    model::duration progress_at{}; ///< When it last got a page of pods, or the Lease.
    bool has_listed_as_leader = false;
    bool is_on_first_list = false; ///< As a leader.
  };

  void note_lease(process_id writer, const revision& lease);
  void check_sight(process_record& leader);
  void check_pod(const revision& pod);

  scene* scene_;
  const object_store* store_;
  std::map<int, process_record> processes_;
  int leader_ = 0;
  bool has_long_term_ = false;
};

} // namespace usher::test
