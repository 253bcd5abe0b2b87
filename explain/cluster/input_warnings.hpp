#pragma once

#include "usher/explain/cluster/cluster_input.hpp"

namespace usher::model {

/// What in the documents would have another effect than it seems to.
class input_warnings {
public:
  void add(std::string caveat) { all_.push_back(std::move(caveat)); }
  /// Once, with the first example.
  void add(std::string_view caveat, const document& example);

  void check_spelling(const document& source);
  void check_version(const document& source);
  /// Throws an input_error for an effect that the API server would refuse.
  void check_taint_rule(const document& source, bool counts);
  /// For a PodGroup.
  void check_group_annotations(const document& source);
  /// For one of no `read_kind` that has no pod template.
  void check_unknown_kind(const document& source);
  /// `source` is a part of the input.
  void check_workloads(const cluster_input& input, const manifest_set& source, bool reads_snapshot);
  void check_gang_labels(const cluster_input& input);

  std::vector<std::string> take() { return std::exchange(all_, {}); }

private:
  std::vector<std::string> all_;
  std::set<std::string> misspellings_; ///< Without their places, so that each is reported once.
};

} // namespace usher::model
