#pragma once

#include "usher/explain/manifests/document.hpp"
#include "usher/model/decode.hpp"

#include <set>

namespace usher::model {

/// What a snapshot keeps for plugins, beyond what every snapshot has. If that is anything, the snapshot's
/// first item is a *record* that says so. A later record may name kinds that could not be listed after all.
class snapshot_contents {
public:
  snapshot_contents() = default;
  /// What profiles with these options read, and the annotations of `more` on every object.
  explicit snapshot_contents(const decode_options& options, const name_set& more = {});

  static bool is_record(const document& source);
  /// Throws an input_error.
  void add_record(const document& source);
  /// For a kind of which some object has been seen, with or without a record.
  void add_kind(const declared_kind& kind);

  bool empty() const;
  boost::json::value record() const;
  static boost::json::value record_of_unlisted(std::span<const declared_kind* const> kinds);

  /// Those to keep of an object of this kind, and of the templates in it.
  name_set annotations_of(std::string_view kind) const;
  /// Tells the user what the profiles read and this lacks, if there is anything.
  std::optional<std::string> caveat_for(const decode_options& options) const;
  /// Likewise for the kinds that this has, and that no plugin of the profiles reads.
  std::optional<std::string> caveat_on_unread(const decode_options& options) const;

private:
  std::set<std::string> kinds_; ///< By `declared_kind::full_name`.
  name_set pod_annotations_;
  name_set node_annotations_;
  name_set other_annotations_;
};

} // namespace usher::model
