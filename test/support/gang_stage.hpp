#pragma once

#include "usher/explain/sandbox/sandbox.hpp"
#include "usher/scheduling/gangs/gang_cycle.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"

namespace usher::test {

/// A cluster, on which gangs have turns that leave no trace.
class gang_stage {
public:
  gang_stage(std::vector<model::node_ptr> nodes, std::vector<model::pod_ptr> placed,
             std::vector<model::object_ptr> objects, plugins::profiles_ptr profiles = profile_of());

  /// As `pod:node` and `-victim`, or else why not.
  std::string turn(const std::vector<model::pod_ptr>& members, bool by_engine = false);

  const plugins::node_table& table() { return box_.nodes(); }

  scheduling::gang_outcome outcome;
  std::size_t decisions = 0;

private:
  plugins::profiles_ptr profiles_;
  explain::sandbox box_;
};

a_pod filler(std::string_view name, std::string_view node, int cpu, int priority = 0);

} // namespace usher::test
