#pragma once

#include "usher/actors/https/explain_api.hpp"
#include "usher/messages/internal/snapshot.hpp"

/// The endpoints that are worked out from a snapshot of the scheduler: /explain, /decisions, /status,
/// /shadow, and the explanations of the `explain_api`.
namespace usher::actors {

bool is_page(std::string_view path);
bool needs_cluster(const http_request& request);
/// By the path of an explanation, or else by the parameters `pod` and `namespace`.
std::optional<explain_api::pod_name> pod_asked_about(const http_request& request);

struct page_order {
  std::shared_ptr<const messages::snapshot> snapshot;
  std::vector<std::pair<request_id, http_request>> requests;
};

struct pages_made {
  std::vector<std::pair<request_id, http_response>> responses;
};

/// It may take seconds, and so is for a thread that nothing else needs.
pages_made make_pages(const page_order& order);

std::string status_page(const messages::snapshot& seen);

} // namespace usher::actors
