// Replays a generated day of jobs from four teams on 1,000 GPUs, in virtual time. It prints rows of figures
// with tabs between them, for `table`. Usage: day SEED LOAD, where LOAD is the demand in percent of the GPUs.

#include "usher/test/support/dice.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/queues.hpp"
#include "usher/test/support/simulation/job_cluster.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <numeric>

namespace usher::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::seconds;

constexpr int nodes = 125;
constexpr seconds warm_up = 4h;
constexpr seconds day = 24h;

struct team {
  std::string_view name;
  int deserved = 0;
  double part_of_demand = 0;
  double peak_hour = 0;
};

/// The last one asks for four times what it deserves.
constexpr std::array<team, 4> teams{
  {{"a", 400, 0.3, 10}, {"b", 300, 0.2, 14}, {"c", 200, 0.1, 18}, {"d", 100, 0.4, 2}}};
/// GPUs, and how many of 1,000 jobs ask for so many.
constexpr std::array<std::pair<int, int>, 9> sizes{
  {{1, 450}, {2, 120}, {4, 120}, {8, 160}, {16, 70}, {32, 40}, {64, 25}, {128, 10}, {256, 5}}};
constexpr std::array<std::pair<int, int>, 4> size_classes{{{1, 4}, {8, 8}, {16, 64}, {128, 256}}};

double fraction(dice& roll) {
  return roll.below(1'000'000) / 1e6;
}

job_cluster::job_spec random_job(dice& roll, std::string name) {
  const auto* size = sizes.begin();
  for (int draw = roll.below(1000); draw >= size->second; ++size)
    draw -= size->second;
  const int pods = (size->first + 7) / 8;
  const seconds runs_for{std::lround(300 * std::pow(48, fraction(roll)))}; // From 5 minutes to 4 hours.
  const seconds deadline{roll.one_in(2) ? std::lround(runs_for.count() * (1.1 + fraction(roll))) : 0};
  return {std::move(name), "", pods, pods, size->first / pods, 0, runs_for, deadline};
}

/// Each team's jobs add up to its part of the demand. Their rate swings by half over the day.
std::multimap<seconds, job_cluster::job_spec> generate(std::uint32_t seed, double load) {
  dice roll{seed};
  std::multimap<seconds, job_cluster::job_spec> all;
  for (const auto& each : teams) {
    std::vector<job_cluster::job_spec> own;
    for (double left = load * each.part_of_demand * 8 * nodes * seconds{warm_up + day}.count(); left > 0;) {
      const auto& job = own.emplace_back(random_job(roll, fmt::format("{}{}", each.name, own.size())));
      left -= static_cast<double>(job.pods * job.gpus * job.runs_for.count());
    }
    for (auto& job : own) {
      seconds at;
      do
        at = seconds{roll.below(seconds{warm_up + day}.count())};
      while (1.5 * fraction(roll) > 1 + std::cos((at / 1.0h - each.peak_hour) * std::numbers::pi / 12) / 2);
      all.emplace(at, std::move(job));
    }
  }
  return all;
}

void print_waits(std::string_view title, std::vector<seconds> waits) {
  std::ranges::sort(waits);
  const auto at = [&](std::size_t percent) {
    return waits.empty() ? 0 : waits[(waits.size() - 1) * percent / 100] / 1.0min;
  };
  fmt::print("{}: median wait, min\t{}\n{}: 95th percentile, min\t{}\n", title, at(50), title, at(95));
}

void replay(const std::multimap<seconds, job_cluster::job_spec>& arrivals, bool reserves, bool has_queues) {
  std::vector<model::object_ptr> queues;
  queues.reserve(teams.size());
  for (const auto& each : teams)
    queues.push_back(a_queue(each.name, fmt::format("deserved: {{{}}}", gpu_request(each.deserved))));
  job_cluster cluster{
    profile_of(
      fmt::format("pluginConfig: [{{name: GangReservation, args: {{reserveForWaitingGang: {}}}}}, {{name: "
                  "NodeResourcesFit, args: "
                  "{{scoringStrategy: {{type: MostAllocated, resources: [{{name: {}, weight: 1}}]}}}}}}]",
                  reserves, gpu_resource)),
    nodes, std::move(queues)};

  std::array<double, teams.size()> used{};
  std::size_t evictions = 0;
  const auto is_day = [&] { return cluster.now() >= warm_up && cluster.now() < warm_up + day; };
  cluster.on_evicted = [&](const auto&, const auto&) { evictions += is_day() ? 1 : 0; };
  cluster.on_rest = [&](seconds span) {
    for (const auto& [name, each] : cluster.jobs())
      used.at(name[0] - 'a') += is_day() && each.running_since ? each.gpus_held() * (span / (1.0 * day)) : 0;
  };
  for (auto [at, job] : arrivals) {
    cluster.run_until(at);
    job.queue = has_queues ? job.name.substr(0, 1) : "";
    cluster.submit(std::move(job));
  }
  while (!cluster.jobs().empty() && cluster.now() < 10 * day) // So that every wait is known.
    cluster.run_until(cluster.now() + 1h);
  if (!cluster.jobs().empty())
    throw std::runtime_error{cluster.jobs().begin()->first + " never ends"};

  fmt::print("GPUs in use, %\t{}\n", std::accumulate(used.begin(), used.end(), 0.0) * 100 / (8 * nodes));
  for (const auto& [least, most] : size_classes) {
    std::vector<seconds> waits;
    for (const auto& each : cluster.ended())
      if (const int size = each.spec.pods * each.spec.gpus;
          size >= least && size <= most && each.submitted_at >= warm_up)
        waits.push_back(each.first_started_at.value() - each.submitted_at);
    print_waits(least == most ? fmt::format("{} GPUs", most) : fmt::format("{} to {} GPUs", least, most),
                std::move(waits));
  }
  for (std::size_t i = 0; i < teams.size(); ++i)
    fmt::print("Team {}, which deserves {}: GPUs in use\t{}\n", teams[i].name, teams[i].deserved, used[i]);
  fmt::print("Pods evicted\t{}\n\n", evictions);
}

} // namespace
} // namespace usher::test

int main(int argc, char** argv) try {
  if (argc != 3)
    throw std::runtime_error{"usage: day SEED LOAD"};
  const auto arrivals = usher::test::generate(std::stoul(argv[1]), std::stod(argv[2]) / 100);
  for (const bool has_queues : {false, true})
    for (const bool reserves : {false, true})
      usher::test::replay(arrivals, reserves, has_queues);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "day: {}\n", error.what());
  return 1;
}
