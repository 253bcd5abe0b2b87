#include "usher/explain/controllers/pod_control.hpp"

#include <fmt/core.h>

namespace usher::model {

input_error too_many_pods(const workload_name& last) {
  return input_error{
    fmt::format("{} needs too many pods; at most {} are made in all", last.text(), max_made_pods)};
}

bool pod_control::has_had(const std::string& name) const {
  return cluster().find_pod(id_.namespace_name + '/' + name).has_value();
}

std::string pod_control::free_name(const std::string& prefix) {
  if (const auto taken = context_.reserved_names.find(id_.namespace_name + '/' + prefix);
      taken != context_.reserved_names.end())
    number_ = std::max(number_, taken->second);
  for (;;)
    if (auto name = prefix + std::to_string(++number_); !has_had(name))
      return name;
}

std::optional<pod_id> pod_control::create(new_pod added) {
  if (context_.room == 0)
    throw too_many_pods(id_);
  added.facts.place = place_;
  auto result = context_.cluster.create(added);
  if (auto* why = std::get_if<refusal>(&result)) {
    added.refused = std::move(*why);
    refused_ = std::move(added);
    number_ -= number_ > 0 ? 1 : 0;
    return std::nullopt;
  }
  --context_.room;
  context_.owners.assign(std::get<pod_id>(result), id_);
  return std::get<pod_id>(result);
}

bool pod_control::make_again(pod_id lost) {
  const auto& record = cluster()[lost];
  std::optional<new_pod> fresh;
  if (!record.is_new && cluster().server()->limit_ranges().has_any_in(id_.namespace_name))
    if (const auto spec =
          catalog().spec_of({record.facts.owner_kind, id_.namespace_name, record.facts.owner_name}))
      fresh = pod_template{spec, cluster().server()}.in_place_of(*record.pod);
  auto why = context_.cluster.make_again(lost, fresh ? &*fresh : nullptr);
  if (why)
    refused_ = {record.pod, record.facts, {}, std::move(why)};
  return !record.is_gone;
}

void pod_control::remove(pod_id id) {
  context_.cluster.remove(id);
}

} // namespace usher::model
