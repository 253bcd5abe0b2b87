#include "usher/actors/reporter/rewrite_queue.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

using apiclient::default_rate;
using apiclient::rate_limit;

constexpr rate_limit new_causes{default_rate.qps, 1000};

/// Sorted, as the causes in a message are ordered by their counts.
std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    auto word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    word = word.substr(0, word.find_last_not_of(",.") + 1);
    if (word.find_first_not_of("0123456789/") != word.npos)
      words.push_back(word);
  }
  std::ranges::sort(words);
  return words;
}

} // namespace

bool differ_only_in_counts(std::string_view a, std::string_view b) {
  return a == b || words_of(a) == words_of(b);
}

rewrite_queue::rewrite_queue(bool has_budget)
  : for_causes_(has_budget ? new_causes : rate_limit{}),
    for_counts_(has_budget ? default_rate : rate_limit{}) {}

void rewrite_queue::add(const model::pod_uid& uid, news kind) {
  if (const auto known = places_.find(uid); known != places_.end() && known->second.first <= kind)
    return;
  remove(uid);
  auto& waiting = lines_[static_cast<std::size_t>(kind)];
  places_[uid] = {kind, waiting.insert(waiting.end(), uid)};
}

void rewrite_queue::remove(const model::pod_uid& uid) {
  if (const auto known = places_.extract(uid))
    lines_[static_cast<std::size_t>(known.mapped().first)].erase(known.mapped().second);
}

model::instant rewrite_queue::due_at(news kind) const {
  return kind == news::counts   ? for_counts_.ready_at()
         : kind == news::causes ? for_causes_.ready_at()
                                : model::instant::min();
}

std::optional<model::pod_uid> rewrite_queue::take(model::instant now) {
  const auto waiting = std::ranges::find_if_not(lines_, &line::empty);
  const auto kind = static_cast<news>(waiting - lines_.begin());
  if (waiting == lines_.end() || due_at(kind) > now)
    return std::nullopt;
  if (kind >= news::causes) {
    for_causes_.take(now);
    for_counts_.take(now);
  }
  auto uid = waiting->front();
  remove(uid);
  return uid;
}

std::optional<model::instant> rewrite_queue::next_due() const {
  for (const auto kind : {news::causes, news::counts})
    if (!lines_[static_cast<std::size_t>(kind)].empty())
      return due_at(kind);
  return std::nullopt;
}

} // namespace usher::actors
