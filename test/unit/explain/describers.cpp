// What an outside plugin tells `explain`.
#include "usher/config/profiles.hpp"
#include "usher/explain/pod/explanation_output.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/plugins/plugin_file.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/format.h>

#include <set>

namespace usher::test::describers_suite {
namespace {

using namespace plugins;

int seats_in(const model::label_set& labels) {
  const auto* value = find_label(labels, "seats");
  return value != nullptr ? std::stoi(*value) : 0;
}

/// A pod needs as many seats as its label says, and may ask for 9 at most. It describes nothing.
struct silent_seats : pre_filter_plugin, filter_plugin {
  static constexpr std::string_view name = "Seats";

  pre_filter_result pre_filter(const model::pod& pod, const node_table& /*cluster*/) const override {
    const auto wanted = seats_in(pod.labels);
    return {wanted > 9 ? verdict::unresolvable("over the limit") : verdict{}, state::of(wanted)};
  }
  verdict filter(const subject& who, const node_info& node) const override {
    return who.note.as<int>() > seats_in(node.node->labels) ? verdict::unresolvable("too few seats")
                                                            : verdict{};
  }
};

edit ask_for(int count) {
  return edit::to_pod(fmt::format("ask for {} seats", count), 1, [count](model::pod& pod) {
    pod.labels = {model::label{"seats", std::to_string(count)}};
  });
}

struct seats : silent_seats {
  obstacles describe_refusal(const subject& who, const verdict& /*answer*/) const override {
    return {
      obstacle{"limit", fmt::format("asks for {} seats of 9 at most", who.note.as<int>()), {ask_for(9)}}};
  }
  obstacles describe_rejection(const subject& who, const node_info& node,
                               const verdict& /*answer*/) const override {
    const auto wanted = who.note.as<int>();
    const auto offered = seats_in(node.node->labels);
    auto add =
      edit::to_node("add seats to " + node.node->name, node.node->name, [wanted](model::node& changed) {
        changed.labels = {model::label{"seats", std::to_string(wanted)}};
      });
    return {obstacle{.kind = "seats",
                     .detail = fmt::format("needs {} seats, has {}", wanted, offered),
                     .ways = {ask_for(offered), std::move(add)},
                     .gap = static_cast<double>(wanted - offered)}};
  }
};

struct throws_at_once final : silent_seats {
  obstacles describe_refusal(const subject& /*who*/, const verdict& /*answer*/) const override {
    throw std::runtime_error{"planted"};
  }
  describer describer_for(const subject& /*who*/) const override { throw std::runtime_error{"planted"}; }
};

struct throws_on_nodes final : silent_seats {
  obstacles describe_rejection(const subject& /*who*/, const node_info& /*node*/,
                               const verdict& /*answer*/) const override {
    throw std::runtime_error{"planted"};
  }
};

/// Its edit to the pod would work, but throws once it is made.
struct throws_in_edit final : seats {
  obstacles describe_rejection(const subject& who, const node_info& node,
                               const verdict& answer) const override {
    auto found = seats::describe_rejection(who, node, answer);
    auto& make = found.front().ways.front().make;
    make = [first = make](model::pod& pod, editable_cluster& cluster) {
      first(pod, cluster);
      throw std::runtime_error{"planted"};
    };
    return found;
  }
};

/// Each of its edits lets the pod fit on the node, and does some harm besides.
template <int Harm>
struct reckless final : seats {
  obstacles describe_rejection(const subject& /*who*/, const node_info& node,
                               const verdict& /*answer*/) const override {
    const auto make = [name = node.node->name](model::pod& pod, editable_cluster& cluster) {
      auto changed = std::make_shared<model::node>(*cluster.nodes().find(name)->node);
      changed->labels = {model::label{"seats", "9"}};
      if (Harm == 1)
        changed->labels.insert(changed->labels.begin(), {"kubernetes.io/arch", "arm64"});
      if (Harm == 2) {
        changed->taints = {model::taint{"node.kubernetes.io/not-ready"}};
        pod.spec.tolerations.push_back({.op = model::toleration_operator::exists});
      }
      if (Harm == 3)
        cluster.remove("resident", "n2");
      cluster.put(std::move(changed));
    };
    return {obstacle{.ways = {edit{"trust me", 1, make}}}};
  }
};

struct approval final : permit_plugin {
  static constexpr std::string_view name = "Approval";
  step permit(const placement& /*where*/, const node_table& /*cluster*/) const override { return {}; }
};

struct booking : reserve_plugin {
  static constexpr std::string_view name = "Booking";
  reserve_result reserve(const placement& /*where*/, const node_table& /*cluster*/) const override {
    return {};
  }
  effects unreserve(const placement& /*where*/) const override { return {}; }
};

struct approved_booking final : booking, permit_plugin {
  step permit(const placement& /*where*/, const node_table& /*cluster*/) const override { return {}; }
};

struct told {
  strings rules, remedies, notes, log;
  std::string text;
};

/// Explains a pod that wants so many seats, on three nodes that have 2, 4 and 3.
template <class Plugin>
told ask_with(int wanted) {
  told result;
  auto known = built_in_plugins({});
  known.push_back(describe<Plugin>(0));
  const model::logger log{[&](model::severity, int, std::string_view line) { result.log.emplace_back(line); },
                          0};
  const auto profiles = config::build_profiles(configuration_of("profiles: [{}]"), known, {}, {log});
  const model::manifests cluster{
    {a_node{"n1"}.labels("seats: '2'"), a_node{"n2"}.labels("seats: '4'"), a_node{"n3"}.labels("seats: '3'")},
    {a_pod{"resident"}.on("n2").spec("schedulerName: other")}};
  explain::sandbox box{cluster, *profiles};
  const model::pod_ptr pod = a_pod{}.labels(fmt::format("seats: '{}'", wanted));
  const auto answer = explain::explain({pod}, profiles, box);
  const auto add_rules = [&](const std::string& where, const obstacles& found) {
    for (const auto& each : found)
      result.rules.push_back(fmt::format("{}: {}: {}: {}", where, each.plugin, each.reason, each.detail));
  };
  add_rules("any", answer.general);
  for (const auto& group : answer.causes)
    add_rules(fmt::to_string(fmt::join(group.nodes, " ")), group.obstacles);
  for (const auto& each : answer.remedies)
    result.remedies.push_back(fmt::format("{} -> {}", fmt::join(each.changes, " + "), each.node));
  result.notes = answer.notes;
  result.text = to_text(answer);
  return result;
}

constexpr auto planted_line = R"(running Describe plugin "Seats": it threw: planted)";

} // namespace

TEST(an outside filter gives its numbers and edits for the closest node) {
  const auto found = ask_with<seats>(6);
  CHECK_EQUAL(found.rules, {"n2 n1 n3: Seats: too few seats: needs 6 seats, has 4"});
  CHECK_EQUAL(found.remedies, {"ask for 4 seats -> n2", "add seats to n2 -> n2"});
  CHECK_CONTAINS(found.text, "needs 6 seats, has 4\n");
  CHECK_CONTAINS(found.text, "1. ask for 4 seats (then it goes to n2)\n");
  CHECK(found.log.empty());
}

TEST(a refusal is described too and an edit may bring up the next obstacle) {
  const auto found = ask_with<seats>(12);
  CHECK_EQUAL(found.rules, {"any: Seats: over the limit: asks for 12 seats of 9 at most"});
  CHECK_EQUAL(found.remedies, {"ask for 2 seats -> n1"});
}

TEST(without a description the reasons of the verdict are shown) {
  CHECK_EQUAL(ask_with<silent_seats>(6).rules, {"n1 n2 n3: Seats: too few seats: too few seats"});
  CHECK_EQUAL(ask_with<silent_seats>(12).rules, {"any: Seats: over the limit: over the limit"});
}

TEST(a describer that throws costs only its description and one line in the log) {
  for (const auto& [wanted, found] :
       {std::pair{6, ask_with<throws_at_once>(6)}, std::pair{12, ask_with<throws_at_once>(12)},
        std::pair{6, ask_with<throws_on_nodes>(6)}}) {
    CHECK_EQUAL(found.text, ask_with<silent_seats>(wanted).text);
    CHECK_EQUAL(found.log, {planted_line});
  }
}

TEST(an edit that throws is not proposed and the others are) {
  const auto found = ask_with<throws_in_edit>(6);
  CHECK_EQUAL(found.rules, ask_with<seats>(6).rules);
  CHECK_EQUAL(found.remedies, {"add seats to n2 -> n2"});
  CHECK_EQUAL(std::set(found.log.begin(), found.log.end()).size(), 1U);
  CHECK_EQUAL(found.log.at(0), planted_line);
  CHECK(found.notes.empty());
}

TEST(an edit is judged by what it does and not by its text) {
  CHECK_EQUAL(ask_with<reckless<0>>(6).remedies, {"trust me -> n1"});
  CHECK_EQUAL(ask_with<reckless<1>>(6).remedies, {});
  CHECK_EQUAL(ask_with<reckless<2>>(6).remedies, {});
  CHECK_EQUAL(ask_with<reckless<3>>(6).remedies, {});
}

TEST(a note names each outside plugin at Reserve or Permit) {
  CHECK_EQUAL(ask_with<approval>(1).notes,
              {"The plugin Approval was not asked at Permit, where it may still turn the pod away."});
  CHECK_EQUAL(ask_with<booking>(1).notes,
              {"The plugin Booking was not asked at Reserve, where it may still turn the pod away."});
  CHECK_EQUAL(
    ask_with<approved_booking>(1).notes,
    {"The plugin Booking was not asked at Reserve or Permit, where it may still turn the pod away."});
  CHECK(ask_with<seats>(1).notes.empty());
}

} // namespace usher::test::describers_suite
