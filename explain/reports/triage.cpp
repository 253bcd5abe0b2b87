#include "usher/explain/reports/triage.hpp"

#include "usher/explain/pod/explain_pod.hpp"
#include "usher/explain/text/cause_in.hpp"
#include "usher/explain/text/text_table.hpp"
#include "usher/model/words.hpp"

#include <boost/json/value.hpp>
#include <fmt/format.h>

namespace usher::explain {

namespace {

std::string leading_cause(const explanation& what) {
  if (what.fits())
    return "fits now";
  if (const auto& why = what.asked.refusal)
    return "not created: " + why->message.substr(0, why->message.find(", requested"));
  if (what.preempts())
    return "fits after preemption";
  std::set<std::string> reasons;
  for (const auto& each :
       what.general.empty() && !what.causes.empty() ? what.causes.front().obstacles : what.general)
    reasons.insert(each.reason);
  return reasons.empty() || what.is_held_by_gang ? cause_in(what.failure.message)
                                                 : fmt::to_string(fmt::join(reasons, ", "));
}

/// As kubectl has it, in its largest unit.
std::string age_text(const std::optional<std::int64_t>& seconds) {
  for (const auto& [unit, size] : {std::pair{'d', 86'400}, {'h', 3'600}, {'m', 60}})
    if (seconds.value_or(0) >= std::int64_t{2} * size)
      return fmt::format("{}{}", seconds.value_or(0) / size, unit);
  return seconds ? fmt::format("{}s", *seconds) : "-";
}

} // namespace

bool triage::all_fit() const {
  return std::ranges::all_of(groups, &group::fits);
}

request request_for(const model::new_pod& subject, std::span<const model::pod_ptr> others) {
  request asked{.pod = subject.pod, .others = others, .uses_engine = true, .refusal = subject.refused};
  const auto& containers = subject.facts.containers;
  if (!containers || containers->size() < 2) // There is no need to name the only one.
    return asked;
  for (const auto& each : *containers) {
    asked.container_roles.push_back(each.role);
    auto& requests = asked.containers.emplace_back(each.name, model::resource_list{}).second;
    for (const auto& [resource, amount] : each.requests)
      requests.add(resource, amount);
  }
  return asked;
}

triage triage_of(std::span<const model::new_pod> pods, const model::manifests& cluster,
                 const plugins::profiles_ptr& profiles, model::timestamp now) {
  sandbox box{cluster, *profiles};
  box.set_time(now);
  std::map<std::string, triage::group> by_cause;
  std::map<std::string, std::pair<const model::new_pod*, triage::group*>>
    last_judged; // By namespace and owner.
  for (const auto& each : pods) {
    auto& [like, group] = last_judged[each.pod->namespace_name + '/' + each.facts.owner_name];
    if (like == nullptr || like->pod->spec != each.pod->spec || like->pod->labels != each.pod->labels ||
        like->pod->nominated_node != each.pod->nominated_node || like->refused || each.refused) {
      auto asked = request_for(each, cluster.pods);
      asked.wants_remedies = false;
      const auto what = explain(asked, profiles, box);
      const auto cause = leading_cause(what);
      group = &by_cause.try_emplace(cause, triage::group{cause, what.fits()}).first->second;
      like = &each;
    }
    const auto age = std::chrono::duration_cast<std::chrono::seconds>(now.time_since_epoch()).count() -
                     each.facts.created_at;
    group->pods.push_back({each.pod->full_name(), each.facts.created_at == INT64_MAX
                                                    ? std::nullopt
                                                    : std::optional{std::max<std::int64_t>(0, age)}});
  }
  triage found;
  for (auto& [cause, group] : by_cause) {
    std::ranges::stable_sort(group.pods, std::greater{}, &triage::member::seconds);
    found.groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(found.groups, std::greater{}, [](const triage::group& each) {
    return std::pair{each.pods.front().seconds, each.pods.size()};
  });
  return found;
}

std::string to_text(const triage& found, bool is_wide) {
  if (found.groups.empty())
    return "No pod is pending.\n";
  std::size_t count = 0;
  std::string text;
  for (const auto& [cause, fits, pods] : found.groups) {
    count += pods.size();
    text += paragraph(fmt::format("{:>5}  {:>6}  {:>6}  ", pods.size(), age_text(pods.front().seconds),
                                  age_text(pods.back().seconds)),
                      cause, is_wide ? SIZE_MAX : 3);
    std::vector<std::string> names;
    names.reserve(pods.size());
    for (const auto& each : pods)
      names.push_back(is_wide ? fmt::format("{} ({})", each.pod, age_text(each.seconds)) : each.pod);
    text += paragraph(std::string(25, ' '), model::listed(names, is_wide ? SIZE_MAX : 2), SIZE_MAX);
  }
  return fmt::format(
    "{} {} pending, for {}.\n\n PODS  OLDEST  NEWEST  CAUSE\n{}\nName a pod to see what would make it fit.\n",
    model::counted(count, "pod"), count == 1 ? "is" : "are", model::counted(found.groups.size(), "cause"),
    text);
}

boost::json::value to_json(const triage& found) {
  boost::json::array groups;
  for (const auto& [cause, fits, members] : found.groups) {
    boost::json::array pods;
    for (const auto& [pod, seconds] : members)
      pods.push_back(
        {{"pod", pod}, {"ageSeconds", seconds ? boost::json::value(*seconds) : boost::json::value{}}});
    groups.push_back({{"cause", cause}, {"fits", fits}, {"pods", std::move(pods)}});
  }
  return boost::json::object{{"groups", std::move(groups)}};
}

} // namespace usher::explain
