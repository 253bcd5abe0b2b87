#include "usher/plugins/extenders/protocol.hpp"

#include "usher/model/formats/bracket_matcher.hpp"
#include "usher/model/formats/json_parser.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace usher::plugins::extender_protocol {
namespace {

namespace json = boost::json;
using model::field;
using model::input_error;

/// An extender's scores go from 0 to 10, though nothing holds it to that.
constexpr int points_a_score = max_points / 10;
/// For one answer about one node. Sums of these cannot overflow.
constexpr double most_points = 1e11;

std::string_view json_of(const model::whole_object& whole, std::string_view kind, const std::string& name) {
  if (whole.json().empty())
    throw input_error{fmt::format("an extender needs the whole {} {}, which has not been kept", kind, name)};
  return whole.json();
}

std::string_view json_of(const model::pod& pod) {
  return json_of(pod.whole, "Pod", pod.full_name());
}

std::string to_json(std::string_view text) {
  return json::serialize(json::string_view{text});
}

template <class Range, class Format>
std::string joined(const Range& items, Format format) {
  std::string text;
  for (const auto& each : items)
    (text.empty() ? text : text += ',') += format(each);
  return text;
}

/// kube-scheduler decodes one value, and leaves the rest unread. So an extender may write a second one, or
/// text.
std::string_view first_value_of(std::string_view body) {
  body.remove_prefix(std::min(body.size(), body.find_first_not_of(" \t\r\n")));
  if (!body.starts_with('{') && !body.starts_with('['))
    return body.starts_with("null") ? "null" : body;
  model::bracket_matcher matcher;
  matcher.open();
  return body.substr(0, 1 + matcher.feed(body.substr(1)));
}

/// Runs `read` on the body of a reply.
template <class Reader>
auto with_body(const extender_config& from, const std::string& verb, const extender_reply& reply,
               Reader read) {
  const auto url = from.url_prefix.substr(0, from.url_prefix.find_last_not_of('/') + 1) + '/' + verb;
  if (reply.status == 0)
    throw input_error{fmt::format("Post {}: {}", model::quoted(url), reply.problem)};
  if (reply.status != 200)
    throw input_error{fmt::format("failed {} with extender at URL {}, code {}", verb, url, reply.status)};
  model::json_parser parser;
  return model::within("the reply of the extender at " + url,
                       [&] { return read(parser.parse(first_value_of(reply.body))); });
}

/// The extender's own words stand alone in a message, so they are thrown outside `with_body`.
void require_no_error(const std::string& error) {
  if (!error.empty())
    throw input_error{error};
}

} // namespace

bool concerns(const extender_config& to, const model::pod& pod) {
  const bool knows_containers = pod.details.held != nullptr;
  return to.resources.empty() || std::ranges::any_of(to.resources, [&](const managed_resource& each) {
           return knows_containers ? std::ranges::count(pod.details->extended_resources, each.name) > 0
                                   : pod.spec.uses.request[each.name] > 0;
         });
}

std::string ask_about_nodes(const extender_config& to, const model::pod& pod,
                            std::span<const model::node_ptr> nodes) {
  if (to.caches_nodes)
    return fmt::format(R"({{"Pod":{},"Nodes":null,"NodeNames":[{}]}})", json_of(pod),
                       joined(nodes, [](const auto& node) { return to_json(node->name); }));
  return fmt::format(
    R"({{"Pod":{},"Nodes":{{"metadata":{{}},"items":[{}]}},"NodeNames":null}})", json_of(pod),
    joined(nodes, [](const auto& node) { return json_of(node->whole, "Node", node->name); }));
}

std::string ask_about_victims(const extender_config& to, const model::pod& pod,
                              std::span<const eviction_plan> plans) {
  const auto victim = [&](const model::pod_ptr& each) {
    return to.caches_nodes ? fmt::format(R"({{"UID":{}}})", to_json(each->uid)) : std::string{json_of(*each)};
  };
  const auto by_node =
    '{' +
    joined(plans,
           [&](const eviction_plan& plan) {
             return fmt::format(R"({}:{{"Pods":[{}],"NumPDBViolations":{}}})", to_json(plan.node),
                                joined(plan.victims, victim), plan.budget_violations);
           }) +
    '}';
  return fmt::format(R"({{"Pod":{},"NodeNameToVictims":{},"NodeNameToMetaVictims":{}}})", json_of(pod),
                     to.caches_nodes ? "null" : by_node, to.caches_nodes ? by_node : "null");
}

std::string ask_to_bind(const model::pod& pod, const std::string& node) {
  return json::serialize(json::object{
    {"PodName", pod.name}, {"PodNamespace", pod.namespace_name}, {"PodUID", pod.uid}, {"Node", node}});
}

std::vector<verdict> read_verdicts(const extender_config& from, const extender_reply& reply,
                                   std::span<const model::node_ptr> sent) {
  std::vector<verdict> verdicts(sent.size(), {code::unresolvable});
  std::unordered_map<std::string_view, verdict*> by_name;
  for (std::size_t i = 0; i < sent.size(); ++i)
    by_name[sent[i]->name] = &verdicts[i];

  const auto reject = [&](const field& reasons, code how) {
    for (const auto& [name, reason] : reasons.members())
      if (const auto node = by_name.find(name); node != by_name.end())
        *node->second = {how, {reason.string()}};
  };
  const auto pass = [&](const field& name) {
    const auto node = by_name.find(name.text());
    if (node == by_name.end())
      name.fail(model::quoted(name.text()) + " is not among the nodes that were sent");
    *node->second = {};
  };
  require_no_error(with_body(from, from.filter_verb, reply, [&](const field& result) {
    if (const auto error = result.in_any_case("Error"); !error.text().empty())
      return error.string();
    reject(result.in_any_case("FailedNodes"), code::unschedulable);
    reject(result.in_any_case("FailedAndUnresolvableNodes"), code::unresolvable);
    if (const auto names = result.in_any_case("NodeNames"); from.caches_nodes && names)
      std::ranges::for_each(names.items(), pass);
    else
      for (const auto& node : result.in_any_case("Nodes").in_any_case("items").items())
        pass(node.in_any_case("metadata").in_any_case("name"));
    return std::string{};
  }));
  return verdicts;
}

std::vector<node_query::node_points> read_points(const extender_config& from, const extender_reply& reply) {
  return with_body(from, from.prioritize_verb, reply, [&](const field& result) {
    std::vector<node_query::node_points> found;
    for (const auto& item : result.items()) {
      const auto points = static_cast<double>(item.in_any_case("Score").integer()) *
                          static_cast<double>(from.weight) * points_a_score;
      found.push_back({item.in_any_case("Host").string(),
                       static_cast<std::int64_t>(std::clamp(points, -most_points, most_points))});
    }
    return found;
  });
}

std::vector<eviction_plan> read_plans(const extender_config& from, const extender_reply& reply,
                                      const node_table& cluster) {
  return with_body(from, from.preempt_verb, reply, [&](const field& result) {
    std::vector<eviction_plan> plans;
    for (const auto& [name, entry] : result.in_any_case("NodeNameToMetaVictims").members()) {
      const auto* node = cluster.find(std::string{name});
      if (node == nullptr)
        entry.fail("there is no such node");
      auto& plan = plans.emplace_back(eviction_plan{
        node->node->name, {}, entry.in_any_case("NumPDBViolations").integer_in(INT32_MIN, INT32_MAX)});
      for (const auto& victim : entry.in_any_case("Pods").items()) {
        const auto uid = victim.in_any_case("UID");
        const auto placed = std::ranges::find_if(
          node->pods, [&](const placed_pod& each) { return each.pod->uid == uid.text(); });
        if (placed == node->pods.end())
          uid.fail(model::quoted(uid.text()) + " is not a pod of that node");
        if (std::ranges::count(plan.victims, placed->pod) == 0)
          plan.victims.push_back(placed->pod);
      }
    }
    return plans;
  });
}

verdict read_binding(const extender_config& from, const extender_reply& reply) {
  try {
    const auto error = with_body(from, from.bind_verb, reply,
                                 [](const field& result) { return result.in_any_case("Error").string(); });
    return error.empty() ? verdict{} : verdict::error(error);
  } catch (const input_error& error) {
    // A gateway that gave up, or a reply that was cut short, says nothing of what the extender did.
    const bool may_have_bound =
      reply.status == 0 ? reply.was_sent : reply.status == 200 || reply.status == 502 || reply.status == 504;
    return may_have_bound ? verdict::uncertain(error.what()) : verdict::error(error.what());
  }
}

} // namespace usher::plugins::extender_protocol
