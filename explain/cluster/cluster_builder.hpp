#pragma once

#include "usher/explain/cluster/input_gaps.hpp"
#include "usher/explain/cluster/node_reader.hpp"
#include "usher/explain/cluster/owner_reader.hpp"
#include "usher/explain/cluster/pod_reader.hpp"

namespace usher::model {

/// Sorts documents into a cluster and a change to it. Classes and templates may come after the objects that
/// name them.
class cluster_builder {
public:
  /// `home` is for the objects that name no namespace.
  explicit cluster_builder(decode_options options, std::string home = "default");
  cluster_builder(const cluster_builder&) = delete;
  cluster_builder& operator=(const cluster_builder&) = delete;

  bool keeps_details = false;  ///< Whether every pending pod has its `containers` and its `created_at`.
  bool reads_snapshot = false; ///< Whether the cluster's objects come from a snapshot of a live one.
  /// Whether a change is to come. Only then is a whole template worth a digest, and a budget given a status.
  bool judges_change = false;
  /// If set, the pods' owners are kept, and a workload that is written by hand leaves the pods that it has
  /// alone.
  bool plans_moves = false;

  /// Throws an input_error that says where.
  void add(const document& source, role as);
  /// A `template_source`, for the last `add`.
  std::optional<replica_template> last_template(const replica_fields& fields);
  void warn(std::string caveat) { warnings_.add(std::move(caveat)); }
  cluster_input finish();

private:
  manifest_set& set_for(role as) { return as == role::change ? result_.applied : result_.written; }
  /// Returns whether the document is of some custom kind.
  bool add_custom(const document& source, role as);
  void add_unknown(const document& source, role as);
  void add_known(const document& source, role as);
  void add_pod(const document& source, role as);
  void add_object(const document& source, resource kind, role as);
  void add_workload(const document& source, role as);
  void salvage(const document& source, const input_error& problem);

  void put(object_ptr added, role as);
  void imply_namespaces();
  void keep_owners();

  std::shared_ptr<admission> server_;
  std::shared_ptr<workload_catalog> catalog_ = std::make_shared<workload_catalog>();
  std::string home_;
  cluster_input result_;
  input_warnings warnings_;
  input_gaps gaps_;
  pod_reader pods_{result_, *server_, warnings_};
  node_reader nodes_{result_, warnings_};
  owner_reader owners_;
  std::unordered_map<object_key, std::size_t> objects_;
  std::map<std::pair<role, workload_name>, std::size_t> workloads_;
  std::map<workload_name, std::size_t>
    running_; ///< With their places. They get their pods if the input has none at all.
  std::vector<std::pair<document, role>> claims_to_admit_;
  std::vector<std::pair<document, role>> groups_to_admit_;
  std::size_t made_names_ = 0;
  std::size_t places_ = 0;
  std::string_view last_kind_; ///< Empty unless the last document has been read as a Pod or a Node.
};

} // namespace usher::model
