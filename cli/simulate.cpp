#include "usher/actors/cluster/memory_cluster_actor.hpp"
#include "usher/actors/spawn.hpp"
#include "usher/cli/commands.hpp"
#include "usher/cli/logging.hpp"
#include "usher/cli/runtime.hpp"
#include "usher/cli/setup.hpp"

#include <boost/json/serialize.hpp>

namespace usher::cli {
namespace {

using namespace messages;
using seconds = std::chrono::duration<double>;

struct simulation {
  std::vector<model::pod_ptr> placed;
  std::vector<std::pair<std::string, std::string>> pending; ///< Each pod, and why.
  std::vector<model::delete_preempted> preempted;
  seconds load{};
  seconds schedule{};
};

/// Runs the actors on the in-memory cluster until nothing more happens. Nothing if one of them fails.
std::optional<cluster_stock> run_to_rest(const actors::scheduler_settings& settings,
                                         std::optional<actors::transport_settings> transport,
                                         model::manifests objects) {
  runtime stage{std::move(transport)};
  const auto& self = stage.self();
  const auto cluster = stage.own(actors::spawn_memory_cluster(stage.system(), settings.log));
  self->send(cluster,
             edit_cluster{std::move(objects.nodes), std::move(objects.pods), std::move(objects.objects)});
  const auto scheduler =
    stage.own(actors::spawn_scheduler(stage.system(), settings, cluster, {}, stage.start_network()));

  self->monitor(scheduler); // One that fails leaves its requests unanswered.
  std::optional<cluster_stock> stock;
  const auto take = [&](idle) {
    self->request(cluster, caf::infinite, take_stock{})
      .receive([&](cluster_stock& answer) { stock = std::move(answer); }, [](const caf::error&) {});
  };
  std::uint64_t deallocations = 0;
  do {
    stock.reset();
    self->send(scheduler, await_idle{});
    self->receive(take, [](const caf::down_msg&) {});
  } while (stock && std::exchange(deallocations, stock->deallocations) != stock->deallocations);
  return stock;
}

std::string to_json(std::string_view text) {
  return boost::json::serialize(boost::json::string_view{text});
}

/// Printed piece by piece, as there may be a million placements.
void print_json(const simulation& result) {
  fmt::print(R"({{"placements":[)");
  for (const char* comma = ""; const auto& pod : result.placed)
    fmt::print(R"({}{{"pod":{},"node":{}}})", std::exchange(comma, ","), to_json(pod->full_name()),
               to_json(pod->node_name));
  fmt::print(R"(],"pending":[)");
  for (const char* comma = ""; const auto& [pod, why] : result.pending)
    fmt::print(R"({}{{"pod":{},"message":{}}})", std::exchange(comma, ","), to_json(pod), to_json(why));
  fmt::print(R"(],"preempted":[)");
  for (const char* comma = ""; const auto& [pod, by] : result.preempted)
    fmt::print(R"({}{{"pod":{},"node":{},"by":{}}})", std::exchange(comma, ","), to_json(pod->full_name()),
               to_json(pod->node_name), to_json(by->full_name()));
  fmt::print(R"(],"seconds":{{"load":{:.6f},"schedule":{:.6f}}}}})"
             "\n",
             result.load.count(), result.schedule.count());
}

void print_text(const simulation& result) {
  for (const auto& pod : result.placed)
    fmt::print("{:<40} {}\n", printable(pod->full_name()), printable(pod->node_name));
  for (const auto& [pod, why] : result.pending)
    fmt::print("{:<40} pending: {}\n", printable(pod), printable(why));
  for (const auto& [pod, by] : result.preempted)
    fmt::print("{:<40} preempted on {} by {}\n", printable(pod->full_name()), printable(pod->node_name),
               printable(by->full_name()));
  fmt::print("{} placed, {} pending{}\n", result.placed.size(), result.pending.size(),
             result.preempted.empty() ? "" : fmt::format(", {} preempted", result.preempted.size()));
}

} // namespace

int simulate(const options& given, const model::logger& log) {
  const auto now = std::chrono::steady_clock::now;
  const auto started = now();
  auto transport = transport_of(given, log);
  auto [settings, objects] = read_offline_input(given, log);
  settings.identity = make_identity();
  settings.time_stands_still = true;

  plugins::object_table gate_objects;
  for (const auto& each : objects.objects)
    if (plugins::is_read_in_queue(each->key.kind))
      gate_objects.put(each->key, each);

  const auto loaded = now();
  auto stock = run_to_rest(settings, std::move(transport), std::move(objects));
  if (!stock)
    throw std::runtime_error{"the simulation failed, for the reason logged above"};

  simulation result{.placed = std::move(stock->bound),
                    .preempted = std::move(stock->preempted),
                    .load = loaded - started,
                    .schedule = now() - loaded};
  for (const auto& pod : stock->pending)
    result.pending.emplace_back(
      pod->full_name(),
      why_not_queued(*settings.profiles, *pod, gate_objects).value_or(pod->failure.message));
  (given.output_json ? print_json : print_text)(result);
  return result.pending.empty() ? succeeded : fell_short;
}

} // namespace usher::cli
