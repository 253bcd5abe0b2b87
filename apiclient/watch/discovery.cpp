#include "usher/apiclient/watch/discovery.hpp"

#include "usher/model/formats/json_parser.hpp"

#include <algorithm>

namespace usher::apiclient {
namespace {

using namespace std::chrono_literals;

/// A server reads its roles one by one, so the right to list pods may come a moment before another.
constexpr unsigned rounds_to_believe = 3;
constexpr auto time_to_believe = 1s;
constexpr std::string_view groups_path = "/apis";

/// Nothing unless the answer is a document of that kind.
std::optional<bool> look_in(const response& whole, std::string_view kind, auto has) {
  try {
    model::json_parser parser;
    if (const auto document = parser.parse(whole.body); whole.ok() && document["kind"].text() == kind)
      return has(document);
    return std::nullopt;
  } catch (const model::input_error&) {
    return std::nullopt;
  }
}

bool has_item(const model::field& list, std::string_view key, std::string_view value) {
  return std::ranges::any_of(list.items(), [&](const auto& each) { return each[key].text() == value; });
}

} // namespace

discovery::discovery(const std::string& collection)
  : api_(collection.substr(0, collection.rfind('/'))), plural_(collection.substr(collection.rfind('/') + 1)) {
}

void discovery::begin(int refusal, bool was_absent) {
  step_ = step::resources;
  refusal_ = refusal;
  was_absent_ = was_absent;
}

std::string discovery::target() const {
  return step_ == step::resources ? api_ : step_ == step::groups ? std::string{groups_path} : least_list;
}

std::optional<discovery::finding> discovery::consume(const response& whole, model::instant now) {
  if (step_ == step::pods)
    return read_least_list(whole, now);
  const auto found = step_ == step::resources ? read_resources(whole) : read_groups(whole);
  if (found == finding::unclear)
    rounds_ = 0;
  return found;
}

std::optional<discovery::finding> discovery::go_to(step next) {
  step_ = next;
  return std::nullopt;
}

std::optional<discovery::finding> discovery::read_resources(const response& whole) {
  const auto has = [&](const model::field& api) { return has_item(api["resources"], "name", plural_); };
  if (look_in(whole, "APIResourceList", has) == false || (whole.status == 404 && was_absent_))
    return finding::unserved;
  if (whole.status == 404 && api_.starts_with(groups_path)) {
    refusal_ = whole.status;
    return go_to(step::groups);
  }
  if (!whole.ok() && whole.status != 403)
    return finding::unclear;
  const bool is_confirmable = refusal_ == 403 || (refusal_ == 404 && whole.status == 403);
  return is_confirmable ? go_to(step::pods) : finding::served;
}

/// A server that lacks a whole API answers with the same 404 as a gateway does, so only this list tells.
std::optional<discovery::finding> discovery::read_groups(const response& whole) {
  const auto has = [&](const model::field& all) {
    return std::ranges::any_of(all["groups"].items(), [&](const auto& group) {
      return has_item(group["versions"], "groupVersion", api_.substr(groups_path.size() + 1));
    });
  };
  if (const auto is_listed = look_in(whole, "APIGroupList", has))
    return *is_listed ? finding::unclear : finding::unserved;
  const bool is_withheld =
    whole.ok() || whole.status == 403 || (whole.status == 404 && whole.has_status_object());
  return is_withheld ? go_to(step::pods) : finding::unclear;
}

discovery::finding discovery::read_least_list(const response& whole, model::instant now) {
  rounds_ = whole.ok() ? rounds_ + 1 : 0;
  if (rounds_ == 1)
    first_round_at_ = now;
  if (rounds_ < rounds_to_believe || now - first_round_at_ < time_to_believe)
    return finding::unclear;
  return refusal_ == 403 ? finding::forbidden : finding::unserved;
}

} // namespace usher::apiclient
