#include "usher/model/objects/kind_table.hpp"

#include <fmt/core.h>

namespace usher::model {
namespace {

void check_custom_kind(const declared_kind& kind) {
  const auto refuse = [&](std::string_view problem) {
    throw input_error{fmt::format("the kind {} {}", quoted(kind.names.kind), problem)};
  };
  const auto& names = kind.names;
  const auto is_segment = [](std::string_view text) {
    return !text.empty() && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == text.npos;
  };
  const bool is_version =
    names.api_version == "v1" ||
    (is_segment(names.group()) && is_segment(names.api_version.substr(names.group().size() + 1)));
  if (kind.content == nullptr || kind.decode == nullptr)
    refuse("has no decoder; make it with declare<>()");
  if (!is_version || names.kind.empty() || !is_segment(names.plural))
    refuse(R"(has malformed names; write them as in {"example.com/v1", "Widget", "widgets"})");
  if (kind.options.poll_interval && *kind.options.poll_interval < std::chrono::seconds{1})
    refuse("is polled more often than once a second; lengthen its poll_interval");
}

/// Makes `into` do for both declarations of one kind.
void widen(declared_kind& into, const declared_kind& other) {
  if (into.content != nullptr && *into.content != *other.content)
    throw input_error{fmt::format("two plugins read {} into different structs of one name; rename one struct",
                                  into.full_name())};
  auto& [need, poll_interval, in_queue, in_shards, wakes_pods] = into.options;
  need = std::min(need, other.options.need);
  poll_interval = std::min(poll_interval, other.options.poll_interval); // A watch counts as the shortest.
  in_queue |= other.options.in_queue;
  in_shards |= other.options.in_shards;
  wakes_pods |= other.options.wakes_pods;
  if (into.label_selector != other.label_selector)
    into.label_selector = {};
}

} // namespace

kind_table::kind_table() {
  static const kind_table ungated{ungated_kinds()};
  held_ = ungated.held_;
}

kind_table::kind_table(kind_list declared) {
  declared.push_back(declare(resource::nodes));
  declared.push_back(declare(resource::pods));
  std::ranges::stable_sort(declared, {}, &declared_kind::id);
  contents made;
  for (const auto& each : declared) {
    if (!is_built_in(each.id))
      check_custom_kind(each);
    if (!made.kinds.empty() && made.kinds.back().id == each.id)
      widen(made.kinds.back(), each);
    else
      made.kinds.push_back(each);
  }
  for (const auto& each : made.kinds) {
    made.built_in_count += is_built_in(each.id) ? 1 : 0;
    if (each.options.in_queue)
      made.in_queue.set(each.id);
    if (each.options.in_shards)
      made.in_shards.set(each.id);
    if (each.options.wakes_pods)
      made.waking.set(each.id);
  }
  held_ = std::make_shared<const contents>(std::move(made));
}

const declared_kind* kind_table::find(resource kind) const {
  const auto found = std::ranges::find(all(), kind, &declared_kind::id);
  return found == all().end() ? nullptr : &*found;
}

} // namespace usher::model
