#include "usher/explain/manifests/snapshot_contents.hpp"

#include "usher/explain/manifests/schema.hpp"

#include <boost/json/value.hpp>
#include <fmt/format.h>

namespace usher::model {

namespace json = boost::json;

namespace {

constexpr std::string_view record_version = "usher/v1";
constexpr std::string_view record_kind = "SnapshotContents";
constexpr std::string_view every_annotation = "*";

name_set beyond_the_usual(name_set first, const name_set& second) {
  first.add(second);
  std::erase_if(first.names, is_always_kept);
  return first;
}

json::array list_of(const name_set& annotations) {
  json::array list(annotations.names.begin(), annotations.names.end());
  if (annotations.has_all)
    list.emplace_back(every_annotation);
  return list;
}

name_set annotations_in(const field& list) {
  auto found = name_set::of(list.strings());
  found.has_all = std::erase(found.names, every_annotation) > 0;
  return found;
}

void note_lack(std::string_view owners, const name_set& kept, name_set wanted,
               std::vector<std::string>& into) {
  std::erase_if(wanted.names, [&](const auto& name) { return kept.contains(name); });
  if (wanted.has_all && !kept.has_all)
    into.push_back(fmt::format("the annotations of {}", owners));
  else if (!wanted.names.empty())
    into.push_back(fmt::format("{} on {}", fmt::join(wanted.names, " and "), owners));
}

} // namespace

snapshot_contents::snapshot_contents(const decode_options& options, const name_set& more)
  : pod_annotations_(beyond_the_usual(more, options.kept.pod_annotations)),
    node_annotations_(beyond_the_usual(more, options.kept.node_annotations)),
    other_annotations_(beyond_the_usual(more, {.has_all = options.kept.object_metadata})) {
  for (const auto& kind : options.kinds.custom())
    add_kind(kind);
}

bool snapshot_contents::is_record(const document& source) {
  return source.kind == record_kind &&
         source.within([&] { return source.object["apiVersion"].text(); }) == record_version;
}

void snapshot_contents::add_record(const document& source) {
  source.within([&] {
    const auto annotations = source.object["annotations"];
    pod_annotations_.add(annotations_in(annotations["pods"]));
    node_annotations_.add(annotations_in(annotations["nodes"]));
    other_annotations_.add(annotations_in(annotations["others"]));
    for (auto& name : source.object["resources"].strings())
      kinds_.insert(std::move(name));
    for (const auto& name : source.object["unlisted"].strings())
      kinds_.erase(name);
  });
}

void snapshot_contents::add_kind(const declared_kind& kind) {
  kinds_.insert(kind.full_name());
}

bool snapshot_contents::empty() const {
  return kinds_.empty() && pod_annotations_.empty() && node_annotations_.empty() &&
         other_annotations_.empty();
}

json::value snapshot_contents::record() const {
  return json::object{{"apiVersion", record_version},
                      {"kind", record_kind},
                      {"resources", json::array(kinds_.begin(), kinds_.end())},
                      {"annotations", json::object{{"pods", list_of(pod_annotations_)},
                                                   {"nodes", list_of(node_annotations_)},
                                                   {"others", list_of(other_annotations_)}}}};
}

json::value snapshot_contents::record_of_unlisted(std::span<const declared_kind* const> kinds) {
  json::array names;
  for (const auto* kind : kinds)
    names.emplace_back(kind->full_name());
  return json::object{{"apiVersion", record_version}, {"kind", record_kind}, {"unlisted", std::move(names)}};
}

name_set snapshot_contents::annotations_of(std::string_view kind) const {
  auto kept = kind == "Pod" ? pod_annotations_ : kind == "Node" ? node_annotations_ : other_annotations_;
  if (is_workload_kind(kind))
    kept.add(pod_annotations_);
  return kept;
}

std::optional<std::string> snapshot_contents::caveat_for(const decode_options& options) const {
  const snapshot_contents wanted{options};
  std::vector<std::string> lacking;
  std::ranges::set_difference(wanted.kinds_, kinds_, std::back_inserter(lacking));
  note_lack("pods", pod_annotations_, wanted.pod_annotations_, lacking);
  note_lack("nodes", node_annotations_, wanted.node_annotations_, lacking);
  note_lack("other objects", other_annotations_, wanted.other_annotations_, lacking);
  if (lacking.empty())
    return std::nullopt;
  return fmt::format(
    "a plugin reads what the snapshot was not made to keep, so its cluster may answer otherwise: {}; "
    "take the snapshot with the same --plugin and --config",
    fmt::join(lacking, ", "));
}

std::optional<std::string> snapshot_contents::caveat_on_unread(const decode_options& options) const {
  std::vector<std::string> unread;
  std::ranges::set_difference(kinds_, snapshot_contents{options}.kinds_, std::back_inserter(unread));
  if (unread.empty())
    return std::nullopt;
  return fmt::format("the snapshot has {}, which no enabled plugin reads; give the --plugin and --config "
                     "that it was taken with",
                     fmt::join(unread, ", "));
}

} // namespace usher::model
