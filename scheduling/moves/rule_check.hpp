#pragma once

#include "usher/scheduling/moves/pod_rule.hpp"

namespace usher::scheduling {

/// What one move does to some rules, for each node that the replacement might go to.
struct move_effect {
  /// One that held is false, or one that was false is further from holding. Null if there is none.
  const pod_rule* harmed_hard = nullptr;
  const pod_rule* harmed_soft = nullptr;
  std::int64_t hard_gain = 0; ///< By how much the `skew_counts::excess` of the constraints falls.
  std::int64_t soft_gain = 0;
  std::int64_t crowding = 0; ///< How many more of the pods that it would rather avoid are near it.
};

/// Judges a move by the rules of all the pods that it concerns. The replacement's filters do not: they see
/// neither a pod that is left without the one that it needs, nor a domain that is left the emptiest.
class rule_check {
public:
  /// The `older` pod has just left the row `from`. The table must not change while this is used.
  rule_check(std::span<const rule_ptr> rules, const model::pod& older, plugins::row_id from,
             const model::pod& replacement, const plugins::node_table& cluster);

  /// Each soft rule that is harmed is added to `all_soft`.
  move_effect effect_on(plugins::row_id target, std::vector<const pod_rule*>* all_soft = nullptr);

private:
  struct constraint {
    struct result {
      bool is_worse = false;
      std::int64_t gain = 0;
    };

    const pod_rule* rule;
    const plugins::domain_tally* tally;
    skew_counts without_pod;
    std::int64_t excess_before = 0;
    std::int32_t allowed_skew = 0;
    bool counts_replacement = false;
    /// By the pods in the target's domain, or -1 if the replacement is not counted there.
    boost::container::flat_map<std::int32_t, result> known;
  };

  /// Some pod there needs the replacement in its domain.
  struct dependence {
    const pod_rule* rule;
    const plugins::eligible_nodes* nodes;
    std::optional<plugins::domain_id> domain; ///< Nothing if the replacement would not do anyway.
  };

  /// The replacement would rather not be near these pods, or they near it, so it may get no more of them
  /// around it.
  struct aversion {
    const pod_rule* rule;
    const plugins::domain_tally* tally;
    std::int32_t pods_before = 0;
  };

  plugins::pod_counts::pin pin_;
  std::vector<aversion> aversions_;
  std::vector<constraint> constraints_;
  std::vector<dependence> dependences_;
};

} // namespace usher::scheduling
