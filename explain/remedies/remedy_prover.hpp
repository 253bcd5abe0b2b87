#pragma once

#include "usher/explain/causes/explanation.hpp"
#include "usher/explain/causes/redactor.hpp"
#include "usher/explain/remedies/bystanders.hpp"
#include "usher/explain/remedies/movable_pods.hpp"
#include "usher/explain/sandbox/node_choice.hpp"

namespace usher::explain {

/// No real node has such a name.
inline constexpr auto new_node_name = "the new node";

/// Edits that may become a remedy.
struct proposal {
  std::vector<plugins::edit> edits;
  std::string node; ///< Where they are meant to make the pod fit. If it is empty, any will do.

  double cost() const;
  plugins::pod_places moved() const;
};

/// Carries proposals out in the sandbox, and takes them back.
class remedy_prover {
public:
  struct finding {
    std::optional<remedy> proven;
    model::pod_ptr homeless; ///< Set if it fails because the first pod that is moved gets no node.
  };

  /// `platforms` are those that the pod may go to. All else has to outlive it.
  remedy_prover(const explanation& pending, const plugins::profile_set& profiles, sandbox& cluster,
                redactor& words, pod_platforms platforms);

  /// The edit that adds a node, with the pods that come with it.
  plugins::edit node_like(const std::string& original);

  /// Whether the pod then passes the filters on the proposal's node. It is quick, and says nothing about
  /// harm.
  bool lets_pod_fit(const proposal& tried);
  /// What is then still in the way on that node.
  plugins::obstacles obstacles_after(const proposal& tried);
  /// Makes a whole decision for the pod, and then for each pod that is moved, with no preemption. It fails if
  /// one of those gets no node, or a wrong one, or if any other pod is left worse off.
  finding prove(const proposal& tried);

  movable_pods& movable() { return movable_; }

private:
  struct decision {
    plugins::binding chosen;
    std::vector<plugins::candidate> feasible;
  };

  template <class Judge>
  auto with(const proposal& tried, Judge judge);
  finding carry_out(const proposal& tried, const model::pod_ptr& pod, edit_record& changes,
                    std::vector<bystanders::breach>& breaches);
  std::optional<decision> decide(const model::pod_ptr& pod, const plugins::node_table& nodes);
  bool is_allowed(const model::pod& changed, const edit_record& changes, const decision& made,
                  const plugins::node_table& nodes) const;
  std::vector<std::string> words_for_moves(const plugins::pod_places& from,
                                           std::span<const std::string> to) const;

  const explanation& pending_;
  const plugins::profile_set& profiles_;
  sandbox& box_;
  redactor& words_;
  pod_platforms platforms_;
  movable_pods movable_;
  bystanders bystanders_;
  std::vector<model::pod_ptr> pending_pods_;
  std::multimap<std::string, model::pod_ptr> pending_daemons_; ///< By their own node.
  /// Copies with no PostFilter, no Permit and only the built-in plugins at Reserve.
  std::map<const plugins::profile*, std::shared_ptr<const plugins::profile>> plain_profiles_;
};

} // namespace usher::explain
