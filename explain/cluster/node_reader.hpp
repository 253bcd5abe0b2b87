#pragma once

#include "usher/explain/cluster/input_warnings.hpp"
#include "usher/explain/manifests/replica_texts.hpp"

namespace usher::model {

/// Puts the Nodes among the documents into a `cluster_input`.
class node_reader {
public:
  node_reader(cluster_input& into, input_warnings& warnings) : result_(into), warnings_(warnings) {}

  void add(const document& source, role as, const extras& kept);
  /// For that of the last `add`, unless it is a change or is kept whole. Null if it has other fields.
  std::function<bool(const replica_fields&)> replicas_of_last(const replica_fields& fields);

private:
  bool add_replica(const node& original, const replica_fields& fields);

  cluster_input& result_;
  input_warnings& warnings_;
  quick_map<std::string, std::size_t> positions_; ///< In `result_`, by name.
  node_ptr last_template_;
};

} // namespace usher::model
