#include "usher/cli/commands/commands.hpp"
#include "usher/test/fuzz/targets.hpp"

#include <cstdio>

namespace usher::fuzz {

/// `usher rebalance` with every goal, on a file of manifests.
void plans(std::string_view input) {
  static const bool is_quiet = std::freopen("/dev/null", "w", stdout) != nullptr;
  require(is_quiet, "the plan can be discarded");
  const auto given = cli::parse_options({"rebalance", "-f", scratch_file("cluster", input), "--move-jobs",
                                         "--room-for=cpu=3", "--report", scratch_file("plan.html", ""),
                                         input.size() % 2 == 0 ? "-ojson" : "-owide"});
  accepts([&] { cli::rebalance(given.value(), {}); });
}

} // namespace usher::fuzz
