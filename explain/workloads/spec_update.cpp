#include "usher/explain/workloads/spec_update.hpp"

#include "usher/model/decode.hpp"

#include <algorithm>

namespace usher::model {

std::optional<refusal> refusal_of_update(const workload_spec& former, const workload_spec& applied) {
  const auto immutable = [](const std::string& path) {
    return refusal{"Validation", path + ": field is immutable"};
  };
  const auto& kind = applied.subject.kind;
  if (applied.controller == workload_spec::type::job && !applied.job.is_replaced &&
      applied.index_label.empty() && applied.job.completions && former.job.completions &&
      applied.job.completions != former.job.completions)
    return immutable("spec.completions");
  if (applied.controller == workload_spec::type::job)
    return applied.job.is_replaced || former.job.is_suspended || former.identity.is_kept_by(applied.identity)
             ? std::nullopt
             : std::optional{immutable(applied.model.path())};
  if (kind != "Deployment" && kind != "ReplicaSet" && kind != "StatefulSet" && kind != "DaemonSet")
    return std::nullopt;
  if (applied.source.object["spec"]["selector"] && former.source.object["spec"]["selector"] &&
      !std::ranges::is_permutation(former.selector.requirements, applied.selector.requirements))
    return immutable("spec.selector");
  // A snapshot that lacks the digest also lacks the next two fields.
  if (former.identity.whole && former.is_ordered != applied.is_ordered)
    return immutable("spec.podManagementPolicy");
  const auto service_of = [](const workload_spec& any) {
    return any.source.object["spec"]["serviceName"].text();
  };
  if (former.identity.whole && service_of(former) != service_of(applied))
    return immutable("spec.serviceName");
  const auto claim_of = [](const field& model) {
    const auto claim = decode_object(model, resource::volume_claims);
    return std::pair{claim.key.name, claim.as<volume_claim>()};
  };
  if (!std::ranges::equal(former.claim_templates, applied.claim_templates, {}, claim_of, claim_of))
    return immutable("spec.volumeClaimTemplates");
  return std::nullopt;
}

bool is_unchanged(std::span<const spec_ptr> former, std::span<const spec_ptr> applied) {
  const auto sorted = [](std::span<const spec_ptr> parts) {
    std::vector all(parts.begin(), parts.end());
    std::ranges::sort(all, {}, &workload_spec::id);
    return all;
  };
  return std::ranges::equal(sorted(former), sorted(applied), [](const spec_ptr& a, const spec_ptr& b) {
    return a->id == b->id && a->identity.is_kept_by(b->identity) &&
           (!b->replicas || a->replicas == b->replicas) && a->job.is_suspended == b->job.is_suspended;
  });
}

} // namespace usher::model
