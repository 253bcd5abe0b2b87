#pragma once

#include "usher/actors/admin/pages.hpp"

#include <deque>

namespace usher::actors {

/// Those who wait for pages. One snapshot is taken for all of them, and the next only once their pages are
/// made.
///
/// A snapshot is all that a page costs the scheduler. After each, it is left alone for twenty times as long
/// as that took, or for `longest_rest` if it was busy anyway.
class page_queue {
public:
  static constexpr std::size_t most_callers = 16;
  static constexpr model::duration patience = std::chrono::seconds{30};
  static constexpr model::duration longest_rest = std::chrono::seconds{2};

  struct outbox {
    std::vector<std::pair<request_id, http_response>> responses;
    std::optional<messages::take_snapshot> wanted;
    std::optional<page_order> order;
  };

  void join(request_id id, http_request request, model::instant now);
  void receive(messages::snapshot seen, model::instant now);
  void receive(pages_made made);

  [[nodiscard]] outbox advance(model::instant now);
  std::optional<model::instant> next_deadline() const;

private:
  struct caller {
    request_id id = 0;
    http_request request;
    model::instant until;
  };

  std::deque<caller> waiting_;
  std::deque<caller> served_;
  std::optional<model::instant> asked_at_; ///< Until the pages are made.
  model::instant rests_until_ = model::instant::min();
  outbox out_;
};

} // namespace usher::actors
