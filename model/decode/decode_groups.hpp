#pragma once

#include "usher/model/decode.hpp"

namespace usher::model {

/// `api_version` is for the item of a list, which names none.
pod_group decode_pod_group(const field& source, resource kind, std::string_view api_version);
/// Null for a pod that has nothing to do with Volcano's groups and queues.
std::shared_ptr<const job_terms> decode_job_terms(const field& metadata, std::string_view scheduler_name);
/// It goes by the metadata alone.
finished_member decode_finished_member(const field& pod);
/// An object of `resource::finished_members`, with the uid and the group that `decode_pod` gives that pod.
object decode_finished_pod(const field& pod, const decode_options& options);

} // namespace usher::model
