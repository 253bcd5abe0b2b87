#pragma once

#include "usher/test/support/simulation/claim_keeper.hpp"
#include "usher/test/support/simulation/gang_keeper.hpp"
#include "usher/test/support/simulation/scenario.hpp"

namespace usher::test {

/// Nodes and pods come and go. Some seeds add claims, gangs or both.
class placement_scenario final : public scenario {
public:
  placement_scenario(recorded_cluster& cluster, dice& roll, std::uint32_t seed, flaw planted,
                     simulation_result& tally);

  const plugins::profiles_ptr& profiles(bool second) const override;
  void churn() override;
  void run_controllers() override;
  int turns_with_controllers() const override { return 100; }
  model::write_result apply(const model::write& what) override;
  void follow(replica& process) override;
  void check_at_rest(replica& leader) override { leader.checker.check_at_rest(true); }
  void check_in_the_end(const plugins::node_table& truth, const placeholders& kept) override;

  bool has_gangs() const { return gangs_.has_value(); }
  bool has_claims() const { return claims_.has_value(); }
  /// Returns whether there were any.
  bool end_bound_pods();

private:
  model::pod plain_pod(const std::string& name);
  void check_room(const std::string& node) const;

  recorded_cluster& cluster_;
  dice& roll_;
  simulation_result& tally_;
  bool is_plain_ = roll_.one_in(2); ///< Then only room matters, and there is never enough.
  std::optional<claim_keeper> claims_;
  std::optional<gang_keeper> gangs_;
  std::map<std::string, model::resource_list> sizes_;
  int pods_made_ = 0;
};

} // namespace usher::test
