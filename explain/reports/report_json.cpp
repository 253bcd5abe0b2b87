#include "usher/explain/pod/explanation_output.hpp"
#include "usher/explain/reports/simulation_report.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/compile.h>

namespace usher::explain {

namespace {

std::string in_quotes(std::string_view text) {
  return boost::json::serialize(boost::json::string_view{text});
}

std::string or_null(std::string_view text) {
  return text.empty() ? "null" : in_quotes(text);
}

template <class Items, class Format>
void print_list(const printer& print, std::string_view opening, const Items& items, Format format,
                std::string_view closing = "]") {
  print(opening);
  for (const char* comma = ""; const auto& each : items)
    print(std::exchange(comma, ",") + format(each));
  print(closing);
}

void print_verdict(const simulation& run, const printer& print) {
  print_list(print, R"(,"problems":[)", run.judged.problems, [](const problem& each) {
    return fmt::format(R"({{"kind":"{}","object":{},"message":{}}})", each.kind, in_quotes(each.object),
                       in_quotes(each.message));
  });
  if (!run.judged.workloads.empty())
    print_list(print, R"(,"workloads":[)", run.judged.workloads, [](const workload_result& each) {
      const auto& status = each.status;
      return fmt::format(
        R"({{"object":{},"change":"{}","readyBefore":{},"wanted":{},"ready":{},"pending":{},"outdated":{}}})",
        in_quotes(status.name.text()), change_of(each), status.ready_before, status.wanted, status.ready,
        each.pending, status.outdated);
    });
  if (!run.losses.empty())
    print_list(print, R"(,"losses":[)", run.losses, [](const loss& each) {
      return fmt::format(R"({{"object":{},"nodes":{},"moved":{},"pending":{},"message":{}}})",
                         in_quotes(each.name), each.nodes, each.moved, each.pending.size(),
                         in_quotes(each.message));
    });
}

/// The members, without the braces.
void print_run(const simulation& run, const printer& print) {
  const auto former = [&](const model::pod& pod) {
    const auto node = run.former_node_of(pod);
    return node.empty() ? "" : R"(,"from":)" + in_quotes(node);
  };
  print_list(print, R"("placements":[)", run.placed, [&](const model::pod_ptr& pod) {
    return fmt::format(FMT_COMPILE(R"({{"pod":{},"node":{}{}}})"), in_quotes(pod->full_name()),
                       in_quotes(pod->node_name), former(*pod));
  });
  print_list(print, R"(,"pending":[)", run.pending, [&](const waiting_pod& each) {
    return fmt::format(R"({{"pod":{},"message":{}{}{}}})", in_quotes(each.pod->full_name()),
                       in_quotes(each.message), former(*each.pod),
                       each.was_pending ? R"(,"pendingBefore":true)" : "");
  });
  print_list(print, R"(,"preempted":[)", run.preempted, [](const model::delete_preempted& each) {
    return fmt::format(R"({{"pod":{},"node":{},"by":{}}})", in_quotes(each.pod->full_name()),
                       in_quotes(each.pod->node_name), in_quotes(each.by->full_name()));
  });
  print_verdict(run, print);
  if (!run.gangs.empty())
    print_list(print, R"(,"gangs":[)", run.gangs, [](const gang_result& each) {
      const auto& [key, value] = each.domain;
      return fmt::format(
        R"({{"name":{},"minimum":{},"placed":{},"pending":{}{}}})", in_quotes(each.name), each.minimum,
        each.placed, each.pending,
        key.empty() ? ""
                    : fmt::format(R"(,"domain":{{"key":{},"value":{}}})", in_quotes(key), in_quotes(value)));
    });
  if (!run.queues.empty())
    print_list(print, R"(,"queues":[)", run.queues,
               [](const auto& each) { return boost::json::serialize(to_json(each)); });
  if (!run.notes.empty())
    print_list(print, R"(,"notes":[)", run.notes, in_quotes);
  if (const auto& found = run.headroom)
    print_list(
      print,
      fmt::format(R"(,"howMany":{{"of":{},"replicas":{},"message":{},"nodes":{{)", in_quotes(found->subject),
                  found->replicas, in_quotes(found->message)),
      found->by_node,
      [](const auto& each) { return fmt::format("{}:{}", in_quotes(each.first), each.second); }, "}}");
}

} // namespace

void print_json(const simulation_report& all, const printer& print) {
  const auto& first = all.runs.front();
  print("{");
  print_run(first, print);
  if (const auto& second = all.runs.back(); &second != &first) {
    print(fmt::format(R"(,"comparison":{{"config":{},)", in_quotes(second.configuration)));
    print_run(second, print);
    print_list(
      print, R"(,"differences":[)", differences(first, second),
      [](const difference& each) {
        return fmt::format(R"({{"pod":{},"node":{},"comparedNode":{}}})", in_quotes(each.pod),
                           or_null(each.first), or_null(each.second));
      },
      "]}");
  }
  if (!all.fewest_nodes.empty())
    print_list(print, R"(,"fewestNodes":[)", all.fewest_nodes, [](const node_need& each) {
      return fmt::format(R"({{"like":{},"nodes":{},"podsLeft":{}}})", in_quotes(each.like), each.nodes,
                         each.pods_left);
    });
  print(fmt::format(R"(,"seconds":{{"load":{:.6f},"schedule":{:.6f}}}}})"
                    "\n",
                    all.seconds_to_load.count(), first.seconds.count()));
}

} // namespace usher::explain
