#pragma once

#include "usher/explain/manifests/workload_set.hpp"

#include <set>
#include <unordered_map>
#include <unordered_set>

namespace usher::model {

/// Makes a cluster of documents. Classes and templates may come after the objects that name them.
class cluster_builder {
public:
  /// `home` is for the objects that name no namespace.
  explicit cluster_builder(decode_options options, std::string home = "default");

  /// Throws an input_error that says where.
  void add(const document& source, role as);
  void warn(std::string caveat);
  manifests finish();

private:
  /// It is finished last, as it depends on other objects.
  struct postponed {
    document source;
    role as = role::state;
    std::size_t position = 0; ///< That of a pod.
  };

  /// Returns whether the document is of some custom kind.
  bool add_custom(const document& source);
  void add_known(const document& source, role as);
  void add_node(const document& source, role as);
  void add_pod(const document& source, role as);
  void add_object(const document& source, resource kind, role as);
  void salvage(const document& source, const input_error& problem);
  void check_spelling(const document& source);
  void warn(std::string_view caveat, const document& example);

  std::size_t put(pod_ptr added, pod_origin origin, role as);
  void put(object_ptr added);
  /// But a claim that belongs to a pod always replaces that of an earlier pod.
  void put_if_new(std::vector<object_ptr> added);
  void admit_postponed();
  void warn_of_idle_labels();

  std::shared_ptr<admission> server_;
  std::string home_;
  manifests result_;
  std::unordered_map<std::string, std::size_t> nodes_, pods_; ///< Positions in `result_`, by name.
  std::unordered_map<object_key, std::size_t> objects_;
  std::unordered_set<std::string> uids_;
  std::vector<postponed> pods_to_admit_, claims_to_admit_;
  workload_set workloads_;
  std::vector<pod_ptr> replaced_;
  std::vector<std::size_t> without_priority_;
  std::set<std::string> namespaces_with_new_pods_;
  std::set<std::string> misspellings_; ///< Without their places, so that each is reported once.
  std::size_t made_names_ = 0;
};

} // namespace usher::model
