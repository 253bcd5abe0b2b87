#pragma once

#include "usher/explain/cluster/input_warnings.hpp"
#include "usher/explain/manifests/replica_texts.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

namespace usher::model {

/// Puts the Pods among the documents into a `cluster_input`, with what admission gives them.
class pod_reader {
public:
  pod_reader(cluster_input& into, admission& server, input_warnings& warnings)
    : result_(into), server_(server), warnings_(warnings) {}

  /// Returns it as it is decoded. If it is pending and `keeps_details`, its facts have its containers and its
  /// age.
  pod_ptr add(const document& source, role as, std::size_t place, bool keeps_details);
  /// For that of the last `add`, if it is stored and admission has nothing for it. Null if it has other
  /// fields. A replica is given the next of the `places`.
  std::function<bool(const replica_fields&)> replicas_of_last(const replica_fields& fields,
                                                              std::size_t& places);
  /// For one of a live cluster that cannot be read.
  void salvage(const document& source, const input_error& problem, std::size_t place);
  /// Those of the pods of the cluster.
  const auto& namespaces() const { return namespaces_; }
  bool has_written_in(const std::string& namespace_name) const {
    return namespaces_with_new_pods_.contains(namespace_name);
  }

  /// Once the classes and templates are all known, as they may come after the pods that name them.
  void finish();

private:
  struct postponed {
    document source;
    role as = role::state;
    std::size_t position = 0; ///< Of a stored pod, or the place of an applied one.
  };

  pod_id put(pod_ptr added, pod_facts facts, bool may_replace);
  bool is_taken(const pod_uid& uid) const;
  bool add_replica(pod_id original, const replica_fields& fields, std::size_t place);
  void admit_pod(const postponed& waiting);

  cluster_input& result_;
  admission& server_;
  input_warnings& warnings_;
  boost::unordered_flat_set<std::uint64_t> uid_hashes_;
  std::set<std::string, std::less<>> namespaces_;
  std::optional<pod_id> last_template_;
  std::vector<postponed> pods_to_admit_;
  std::vector<pod_id> without_priority_;
  std::set<std::string> namespaces_with_new_pods_;
};

/// Throws an input_error if something in the cluster that is written by hand names a PriorityClass that is
/// not in the input. It is then likelier that the files lack the class than that the cluster does.
void require_priority_classes(const cluster_input& input);

} // namespace usher::model
