#pragma once

#include "usher/apiclient/flow_control.hpp"
#include "usher/model/pod.hpp"

#include <array>
#include <list>
#include <unordered_map>

namespace usher::actors {

/// Whether two messages give the same causes, for whatever numbers of nodes.
bool differ_only_in_counts(std::string_view a, std::string_view b);

/// The pods whose condition or Event is to be written, in turn. Each is here once, however often it is added.
///
/// Any new node changes the message of every pending pod. So what is written over an earlier report has a
/// budget: kube-scheduler's default rate, with a larger burst for new causes than for new counts.
class rewrite_queue {
public:
  /// The most pressing is first. The first two have no budget.
  enum class news : std::uint8_t { nomination, first_failure, causes, counts };

  explicit rewrite_queue(bool has_budget);

  /// A pod that is here already only ever moves up.
  void add(const model::pod_uid& uid, news kind);
  void remove(const model::pod_uid& uid);
  std::optional<model::pod_uid> take(model::instant now);
  /// When `take` has one, if any waits for the budget.
  std::optional<model::instant> next_due() const;

private:
  using line = std::list<model::pod_uid>;

  model::instant due_at(news kind) const;

  std::array<line, 4> lines_;
  std::unordered_map<model::pod_uid, std::pair<news, line::iterator>> places_;
  apiclient::token_bucket for_causes_; ///< Each rewrite takes from both.
  apiclient::token_bucket for_counts_;
};

} // namespace usher::actors
