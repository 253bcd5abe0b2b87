#include "usher/explain/workloads/workload_spec.hpp"

#include "usher/model/decode.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

namespace {

using enum workload_spec::type;

void read_selector(const field& spec, workload_spec& into) {
  const auto own = spec["selector"];
  if (!own || (into.controller == job && !into.job.has_manual_selector))
    return;
  into.selector = into.id.kind == "ReplicationController" ? label_selector::of(decode_labels(own))
                                                          : decode_label_selector(own);
  if (!into.selector.matches(decode_labels(into.model["metadata"]["labels"])))
    own.fail("does not match the labels of the template; make them agree");
}

/// `other` is the name of the method that is not a rolling one.
void read_strategy(const field& source, std::string_view other, update_strategy& into) {
  if (!source["type"].text().empty() && source["type"].one_of({"RollingUpdate", other}) == 1)
    into.how = other == "Recreate" ? update_strategy::method::recreate : update_strategy::method::on_delete;
  const auto rolling = source["rollingUpdate"];
  into.max_surge = portion::of(rolling["maxSurge"], into.max_surge);
  into.max_unavailable = portion::of(rolling["maxUnavailable"], into.max_unavailable);
  into.partition = rolling["partition"].integer_in(0, INT32_MAX);
  if (into.max_surge.amount == 0 && into.max_unavailable.amount == 0)
    rolling["maxUnavailable"].fail("may not be 0 when maxSurge is 0; raise one of the two");
}

void read_job(const field& spec, workload_spec& into) {
  auto& terms = into.job;
  terms.is_suspended = spec["suspend"].boolean();
  terms.has_manual_selector = spec["manualSelector"].boolean();
  if (const auto completions = spec["completions"])
    terms.completions = completions.integer_in(0, INT32_MAX);
  else if (!spec["parallelism"])
    terms.completions = 1;
  if (!spec["podFailurePolicy"] && !spec["backoffLimitPerIndex"])
    terms.backoff_limit = spec["backoffLimit"].integer_in(0, INT32_MAX, 6);
  const bool ends_sooner =
    terms.completions && std::cmp_less(*terms.completions, spec["parallelism"].integer(1));
  into.replicas = read_count(spec[ends_sooner ? "completions" : "parallelism"], 1);
  if (spec["completionMode"].text() == "Indexed")
    into.index_label = "batch.kubernetes.io/job-completion-index";
  into.selector = label_selector::of({{"job-name", into.id.name}});
  if (into.subject != into.id)
    return;
  const auto status = into.source.object["status"];
  const auto annotations = into.source.object["metadata"]["annotations"];
  terms.is_finished = has_finished(into.source);
  terms.is_replaced = annotations["helm.sh/hook"] || annotations["argocd.argoproj.io/hook"];
  terms.succeeded = status["succeeded"].integer_in(0, INT32_MAX);
  terms.failed = status["failed"].integer_in(0, INT32_MAX);
}

} // namespace

portion portion::of(const field& source, portion fallback) {
  if (!source)
    return fallback;
  if (!source.json()->is_string())
    return {source.integer_in(0, INT32_MAX)};
  const auto text = source.text();
  const auto share = text.ends_with('%') ? parse_integer(text.substr(0, text.size() - 1)) : std::nullopt;
  if (!share || *share < 0 || *share > INT32_MAX)
    source.fail(fmt::format("found {}; use a whole number without quotes, or a percentage", quoted(text)));
  return {static_cast<std::int32_t>(*share), true};
}

std::size_t read_count(const field& count, std::int32_t fallback) {
  const auto found = static_cast<std::size_t>(count.integer_in(0, INT32_MAX, fallback));
  if (found > max_made_pods)
    count.fail(fmt::format("{} is too many; at most {} pods are made in all", found, max_made_pods));
  return found;
}

bool has_finished(const document& source) {
  const auto status = source.object["status"];
  return status["completionTime"] || std::ranges::any_of(status["conditions"].items(), [](const field& each) {
           const auto type = each["type"].text();
           return each["status"].text() == "True" && (type.starts_with("Complete") || type == "Succeeded" ||
                                                      type == "Failed" || type == "FailureTarget");
         });
}

workload_spec read_template(const document& source, workload_name id, const field& model) {
  if (model["spec"]["containers"].items().empty())
    model["spec"]["containers"].fail("is missing; give the workload a pod template with a container");
  return {.source = source,
          .model = model,
          .subject = workload_name::of(source),
          .id = std::move(id),
          .selector = label_selector::of(decode_labels(model["metadata"]["labels"]))};
}

workload_spec read_spec(const document& source, workload_name id, const field& spec) {
  auto result = read_template(source, std::move(id), spec["template"]);
  const auto& kind = result.id.kind;
  if (spec["replicas"] && kind != "Job" && kind != "DaemonSet")
    result.replicas = read_count(spec["replicas"], 1);
  if (kind == "Deployment") {
    result.controller = deployment;
    result.revision_label = "pod-template-hash";
    result.strategy = {
      .max_surge = {25, true}, .max_unavailable = {25, true}, .is_paused = spec["paused"].boolean()};
    read_strategy(spec["strategy"], "Recreate", result.strategy);
  } else if (kind == "StatefulSet" || kind == "DaemonSet") {
    result.controller = kind == "DaemonSet" ? daemon_set : stateful_set;
    result.revision_label = "controller-revision-hash";
    read_strategy(spec["updateStrategy"], "OnDelete", result.strategy);
  } else if (kind == "Job") {
    result.controller = job;
    read_job(spec, result);
  }
  if (kind == "StatefulSet") {
    const auto policy = spec["podManagementPolicy"];
    result.is_ordered = policy.text().empty() || policy.one_of({"OrderedReady", "Parallel"}) == 0;
    result.first_ordinal = spec["ordinals"]["start"].integer_in(0, INT32_MAX);
    result.index_label = "apps.kubernetes.io/pod-index";
    result.claim_templates = spec["volumeClaimTemplates"].items();
    result.update_revision = source.object["status"]["updateRevision"].string();
  }
  read_selector(spec, result);
  return result;
}

} // namespace usher::model
