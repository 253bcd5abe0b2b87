#include "usher/cli/commands/ask_scheduler.hpp"

#include "usher/actors/https/explain_api.hpp"
#include "usher/cli/commands/commands.hpp"
#include "usher/cli/commands/live_cluster.hpp"
#include "usher/cli/flags/flag.hpp"
#include "usher/model/base/printable.hpp"
#include "usher/model/formats/yaml.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace usher::cli {
namespace {

namespace explain_api = actors::explain_api;

/// A Service has every replica behind it, and only the leader has kept the decisions.
constexpr unsigned most_tries_for_the_leader = 6;

using flag_uses = std::initializer_list<std::pair<std::string_view, bool>>;

/// The scheduler speaks of one pod, in the cluster as it is.
void refuse_other_questions(const options& given) {
  for (const auto& [name, is_given] : flag_uses{{"-f", !given.files.empty()},
                                                {"--apply", !given.applied_files.empty()},
                                                {"--live=false", given.is_live == false},
                                                {"--drain", !given.drained.empty()},
                                                {"--add-nodes", !given.new_node_counts.empty()},
                                                {"--like or --shape", !given.new_node_models.empty()},
                                                {"--reschedule", given.reschedules},
                                                {"--hpa-max", given.maxes_autoscalers},
                                                {"-A", given.in_all_namespaces},
                                                {"-l", given.pod_selector.has_value()},
                                                {"--call-extenders", given.calls_extenders}})
    if (is_given)
      throw model::input_error{fmt::format("the running scheduler explains one pod of the cluster as it is, "
                                           "so {} cannot be used; leave it out, or "
                                           "use an account that may list nodes and pods{}",
                                           name, given.asks_scheduler ? ", without --from-scheduler" : "")};
}

void warn_of_own_configuration(const options& given, const model::logger& log) {
  for (const auto& [name, is_given] : flag_uses{{"--config", !given.config_file.empty()},
                                                {"--policy-config-file", !given.policy_file.empty()},
                                                {"--scheduler-name", !given.scheduler_name.empty()},
                                                {"--plugin", !given.plugin_files.empty()},
                                                {"--feature-gates", !given.feature_gates.empty()},
                                                {"--emulated-version", given.emulated_version.has_value()}})
    if (is_given)
      log.warning("{} has no effect, as the running scheduler answers by its own configuration", name);
}

/// As kubectl takes kinds: in any case, in the plural, and with a group.
bool names_one_of(std::string_view word, std::initializer_list<std::string_view> kinds) {
  word = word.substr(0, word.find('.'));
  return std::ranges::any_of(kinds, [&](std::string_view kind) {
    return boost::iequals(word, kind) || boost::iequals(word, std::string{kind} + 's');
  });
}

explain_api::pod_name pod_named_in(const options& given, const std::string& home) {
  const auto typed = fmt::to_string(fmt::join(given.subject, "/"));
  auto words = split(typed, '/');
  if (words.empty())
    throw model::input_error{"name a pod for the running scheduler to explain"};
  if (words.size() > 1) {
    const auto kind = words.end() - 2;
    if (names_one_of(*kind, {"deployment", "deploy", "replicaset", "rs", "replicationcontroller", "rc",
                             "statefulset", "sts", "daemonset", "ds", "job", "cronjob", "cj"}))
      throw model::input_error{fmt::format(
        "the running scheduler explains only pods; name one of those of {}, and give a namespace with -n",
        model::quoted(typed))};
    if (names_one_of(*kind, {"pod", "po"}))
      words.erase(kind);
  }
  explain_api::pod_name pod{words.size() > 1                ? words.front()
                            : !given.namespace_name.empty() ? given.namespace_name
                            : !home.empty()                 ? home
                                                            : "default",
                            words.back()};
  if (words.size() > 2 || !pod.is_valid())
    refuse(words.size() > 1 ? typed : pod.full_name(), "the name of a pod, as NAME or NAMESPACE/NAME");
  return pod;
}

/// Where the API is not installed, most users get a 403, as no role names it.
std::string why_unanswered(live_cluster& server, const apiclient::response& answer) {
  if ((answer.status == 403 || answer.status == 404) &&
      server.get(std::string{explain_api::root}).status == 404)
    return fmt::format(
      "the cluster does not serve the API {}; ask its administrator to set explainApi.enabled "
      "in usher's chart, or to apply deploy/explain-api.yaml",
      explain_api::group_version);
  if (answer.status == 502 || answer.status == 503)
    return fmt::format("the scheduler does not answer: {}; ask the administrator whether usher runs, and "
                       "whether the API server reaches it",
                       answer.problem());
  if (answer.status == 0)
    return fmt::format("the cluster at {}: {}", server.address(), answer.problem());
  return answer.problem();
}

boost::json::value fetch_explanation(live_cluster& server, const std::string& target) {
  for (unsigned tries = 1;; ++tries) {
    const auto answer = server.get(target);
    if (!answer.ok())
      throw model::input_error{why_unanswered(server, answer)};
    boost::system::error_code malformed;
    auto body = boost::json::parse(answer.body, malformed);
    if (malformed || !body.is_object() || model::field{body}["kind"].text() != explain_api::kind)
      throw model::input_error{"the scheduler's answer is no explanation: " + model::quoted(answer.body)};
    if (!model::field{body}["leaderKnowsMore"].boolean() || tries == most_tries_for_the_leader)
      return body;
  }
}

std::string printable_lines(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto line = text.substr(0, text.find('\n'));
    result += model::printable(line) + '\n';
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return result;
}

int ask_scheduler(const options& given, const model::logger& log) {
  refuse_other_questions(given);
  warn_of_own_configuration(given, log);
  live_cluster server{given, log};
  const bool is_text = given.output == output_format::text || given.output == output_format::wide;
  const auto target = fmt::format("{}?output={}{}", explain_api::path_of(pod_named_in(given, server.home())),
                                  !is_text                              ? "json"
                                  : given.output == output_format::wide ? "wide"
                                                                        : "text",
                                  given.node.empty() ? "" : "&node=" + apiclient::escape(given.node));
  log.info(1, "asking the running scheduler, through the cluster at {}", server.address());
  const auto body = fetch_explanation(server, target);
  const model::field explanation{body};
  fmt::print("{}", is_text ? printable_lines(explanation["text"].required_string())
                   : given.output == output_format::json ? boost::json::serialize(body.at("answer")) + '\n'
                                                         : model::format_yaml(body.at("answer")));
  return explanation["fits"].boolean() ? succeeded : fell_short;
}

} // namespace

int explain_or_ask_scheduler(const options& given, const model::logger& log) {
  if (given.asks_scheduler)
    return ask_scheduler(given, log);
  try {
    return explain(given, log);
  } catch (const list_forbidden& refusal) {
    log.info(1, "{}", refusal.what());
    return model::within("this user may not list nodes and pods, so the running scheduler is asked",
                         [&] { return ask_scheduler(given, log); });
  }
}

} // namespace usher::cli
