#pragma once

#include "usher/explain/controllers/pod_owners.hpp"
#include "usher/explain/workloads/pod_template.hpp"

namespace usher::model {

/// What all controllers share.
struct controller_context {
  cluster_state& cluster;
  const workload_catalog& catalog;
  pod_owners& owners;
  bool ignores_order =
    false; ///< There is no scheduler, so a StatefulSet cannot wait for one pod before the next.
  std::size_t room = max_made_pods;
  /// For each StatefulSet, by what its pods' full names start with: the end of its ordinals.
  std::unordered_map<std::string, std::size_t> reserved_names;
};

/// For when the limit of `max_made_pods` is reached.
input_error too_many_pods(const workload_name& last);

/// How one workload's controller creates and deletes pods.
class pod_control {
public:
  /// `place` is that of the workload in the input.
  pod_control(controller_context& context, workload_name id, std::size_t place)
    : context_(context), id_(std::move(id)), place_(place) {}

  const cluster_state& cluster() const { return context_.cluster; }
  const workload_catalog& catalog() const { return context_.catalog; }
  const workload_name& id() const { return id_; }
  bool ignores_order() const { return context_.ignores_order; }

  /// `prefix` and the next number that no pod has had.
  std::string free_name(const std::string& prefix);
  bool has_had(const std::string& name) const;

  /// Nothing if it is refused. Throws an input_error at the limit of `max_made_pods`.
  std::optional<pod_id> create(new_pod added);
  /// A pod that is gone comes back as a copy, which keeps what webhooks have given it. Under a LimitRange it
  /// comes from its template instead, if that is known, as it may be older than the LimitRange.
  bool make_again(pod_id lost);
  void remove(pod_id id);
  void put(const object_ptr& added) { context_.cluster.put(added); }

  /// The pod that was turned away since `forget_refusal`.
  const std::optional<new_pod>& refused() const { return refused_; }
  void forget_refusal() { refused_.reset(); }

private:
  controller_context& context_;
  workload_name id_;
  std::size_t place_;
  std::size_t number_ = 0;
  std::optional<new_pod> refused_;
};

/// Keeps one workload's pods. A pod is available as soon as it has a node, and one that is deleted is gone at
/// once.
class controller {
public:
  virtual ~controller() = default;

  /// One of its pods has been created, bound or removed. It may be told twice.
  virtual void notice(pod_id id) = 0;
  /// Takes the next step, if it can. It is called again after any change to its pods.
  virtual void sync() = 0;

  virtual std::size_t wanted() const = 0;
  /// How many pods it has yet to replace.
  virtual std::size_t outdated() const { return 0; }
  /// Why it has given up, if it has.
  virtual std::string failure() const { return {}; }
};

} // namespace usher::model
