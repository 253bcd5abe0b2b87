#pragma once

#include "usher/actors/https/explain_api.hpp"
#include "usher/actors/https/reviews.hpp"
#include "usher/model/base/logger.hpp"

#include <utility>

namespace usher::actors {

/// What the authorizer can consult.
struct access_sources {
  bool reviews_tokens = false; ///< Otherwise a token counts for nothing, and the cluster names no authority.
  bool reviews_access = false; ///< Otherwise only the open paths and `system:masters` get in.
  /// The present text of each authority's file, if it has one.
  std::function<std::string()> client_ca;
  std::function<std::string()> proxy_ca;
};

/// Decides who is calling, and whether they may. Tell it what has arrived, then call `advance` and send what
/// that returns. A request with no credential for an open path needs no API server, so probes outlast that.
///
/// For the explanation of a pod, no path counts: the caller has to be allowed to get that very pod.
class authorizer {
public:
  /// Beyond this many reviews under way, a request that needs another gets a 429.
  static constexpr std::size_t max_reviews = 64;
  static constexpr std::size_t max_remembered = 1024;

  struct ruling {
    request_id id = 0;
    http_request request;
    std::optional<http_response> refusal;
  };

  struct outbox {
    std::vector<review> reviews; ///< Each needs a result.
    std::vector<ruling> rulings;
  };

  authorizer(access_settings settings, access_sources sources, model::logger log)
    : settings_(std::move(settings)), sources_(std::move(sources)), log_(std::move(log)) {}

  void receive(request_id id, http_request request, model::instant now);
  void receive(const review& asked, access_result result, model::instant now);
  [[nodiscard]] outbox advance() { return std::exchange(out_, {}); }

private:
  struct visit {
    request_id id = 0;
    http_request request;
    std::map<review::kind, access_result> results; ///< These count for it, however short their lifetime.
  };

  struct remembered {
    access_result result;
    model::instant until;
  };

  /// A review that is needed first, a refusal, or who it is.
  using finding = std::variant<review, http_response, identity>;

  void judge(visit caller, model::instant now);
  finding authenticate(const visit& caller) const;
  finding authorize(const visit& caller, identity who) const;
  finding authorize_for_pod(visit& caller, identity who, const explain_api::pod_name& pod) const;
  bool needs_lookup() const;
  model::duration lifetime_of(review::kind about, const access_result& result) const;

  access_settings settings_;
  access_sources sources_;
  model::logger log_;
  authorities of_cluster_; ///< The last that could be read.
  std::optional<model::instant> looked_up_at_;
  std::map<std::string, remembered> memory_;
  std::map<std::string, std::vector<visit>> waiting_;
  outbox out_;
};

} // namespace usher::actors
