#include "usher/actors/admin/explain_page.hpp"

#include "usher/actors/admin/decision_output.hpp"
#include "usher/explain/pod/explanation_output.hpp"
#include "usher/explain/text/markup.hpp"

#include <boost/json/value.hpp>

namespace usher::actors {
namespace {

/// One for which room is held counts as bound.
model::pod_ptr find_pod(const messages::snapshot& seen, const explain_api::pod_name& named) {
  const auto is_it = [&](const model::pod_ptr& pod) {
    return pod->name == named.name && pod->namespace_name == named.namespace_name;
  };
  for (const auto& row : seen.nodes) {
    if (const auto found = std::ranges::find_if(row.pods, is_it, &plugins::placed_pod::pod);
        found != row.pods.end()) {
      auto pod = std::make_shared<model::pod>(*found->pod);
      pod->node_name = row.name;
      return pod;
    }
  }
  const auto found = std::ranges::find_if(seen.pending, is_it);
  return found == seen.pending.end() ? nullptr : *found;
}

bool is_standby(const messages::snapshot& seen) {
  return !seen.is_leading && !seen.shadow;
}

/// An explanation, and the decision that gave the pod its node.
class pod_report {
public:
  pod_report(explain::explanation now, const messages::snapshot& seen) : now_(std::move(now)) {
    const auto& pod = *now_.asked.pod;
    if (pod.node_name.empty() || seen.shadow)
      return;
    const auto found = std::ranges::find_if(seen.kept, [&](const auto& each) {
      return each.what.uid == pod.uid && each.what.node == pod.node_name;
    });
    if (found != seen.kept.end())
      then_ = &*found;
    else if (is_standby(seen))
      now_.notes.emplace_back("This replica stands by. Only the leader knows what was decided.");
    else
      now_.notes.push_back(fmt::format("No decision is kept: this process of the scheduler did not place the "
                                       "pod, or has made {} decisions since.",
                                       messages::decision_budget::most_kept));
  }

  const model::pod& pod() const { return *now_.asked.pod; }
  bool fits() const { return now_.fits(); }

  boost::json::value json() const {
    auto result = to_json(now_);
    if (!pod().node_name.empty())
      result.as_object()["decision"] = then_ != nullptr ? decision_json(*then_) : boost::json::value{};
    return result;
  }

  std::string text(bool is_wide) const {
    return to_text(now_, is_wide) + (then_ != nullptr ? '\n' + decision_text(then_->what) : "");
  }

  std::string html() const {
    using explain::markup;
    auto body = markup::of("<section><pre>{}</pre></section>", lines_of(to_text(now_)));
    if (then_ != nullptr)
      body += explain::section("decision", "What was decided",
                               markup::of("<pre>{}</pre>", lines_of(decision_text(then_->what))));
    body += markup::of(R"(<p><a href="status">Status</a></p>)");
    return explain::page(pod().full_name(), "As the scheduler sees it now.", body);
  }

private:
  static explain::markup lines_of(std::string_view text) {
    explain::markup lines;
    for (; !text.empty(); text.remove_prefix(text.find('\n') + 1))
      lines += explain::markup::of("{}\n", text.substr(0, text.find('\n')));
    return lines;
  }

  explain::explanation now_;
  const messages::found_decision* then_ = nullptr;
};

http_response as_api_object(const pod_report& report, std::string_view form, const messages::snapshot& seen) {
  const auto& pod = report.pod();
  const bool is_for_leader = is_standby(seen) && !pod.node_name.empty();
  boost::json::object body{{"apiVersion", explain_api::group_version},
                           {"kind", explain_api::kind},
                           {"metadata", {{"name", pod.name}, {"namespace", pod.namespace_name}}},
                           {"fits", report.fits()},
                           {"leaderKnowsMore", is_for_leader}};
  if (form == "json")
    body["answer"] = report.json();
  else
    body["text"] = report.text(form == "wide");
  auto response = http_response::of_json(body);
  // The API server would use the connection again. A new one may be balanced to the leader.
  response.closes_connection = is_standby(seen);
  return response;
}

} // namespace

bool sees_one_namespace(const http_request& request) {
  return explain_api::pod_in(request.path) && !request.sees_all_namespaces;
}

http_response explain_page(const http_request& request, const std::optional<explain_api::pod_name>& named,
                           const messages::snapshot& seen, std::optional<explain::sandbox>& box) {
  const bool is_api = explain_api::pod_in(request.path).has_value();
  auto form = request.last_parameter("output");
  if (const auto accepted = request.header("accept"); form.empty())
    form = !is_api && !accepted.empty() && accepted.front().starts_with("text/html") ? "html" : "json";
  if (!named || (form != "json" && form != "text" && form != "wide" && (is_api || form != "html")))
    return http_response::refusal(
      400, "BadRequest",
      is_api ? "use output=json, text or wide"
             : "use /explain?pod=NAMESPACE/NAME[&node=NODE][&output=json|text|wide|html]");
  const auto pod = find_pod(seen, *named);
  if (!pod)
    return http_response::refusal(404, "NotFound",
                                  "there is no pod " + model::quoted(named->full_name()) +
                                    " that is pending or takes room");
  if (seen.profiles->of(*pod) == nullptr)
    return http_response::refusal(404, "NotFound",
                                  "the pod is for the scheduler " + model::quoted(pod->spec.scheduler_name));
  if (!box)
    box.emplace(seen);
  box->set_time(std::chrono::system_clock::now());
  const explain::request asked{.pod = pod,
                               .node = request.last_parameter("node"),
                               .others = seen.pending,
                               .uses_engine = true,
                               .visible_namespace = sees_one_namespace(request) ? pod->namespace_name : "",
                               .has_reservations = seen.is_leading};
  const pod_report report{explain::explain(asked, seen.profiles, *box), seen};
  return is_api           ? as_api_object(report, form, seen)
         : form == "json" ? http_response::of_json(report.json())
         : form == "html" ? http_response::of_html(report.html())
                          : http_response{200, report.text(form == "wide")};
}

} // namespace usher::actors
