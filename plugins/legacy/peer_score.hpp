#pragma once

#include "usher/plugins/census/pod_group.hpp"
#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// A score that goes by how many of the pod's peers are on the nodes that fit, in each of their domains. Its
/// PreScore says who the peers are, as a pod_query.
class peer_score : public pre_score_plugin, public score_plugin {
public:
  bool score_needs_note() const override { return true; }
  bool surveys() const override { return true; }
  state survey(const subject& who, std::span<const node_info* const> feasible) const override;
  /// For a pod with no peers, which then costs nothing by the node.
  state survey_blocks(const subject& who, const row_set& feasible) const override;
  state merge_surveys(const state& a, const state& b) const override;
  /// The survey says all that a score reads, and is part of every signature.
  std::optional<signature> score_signature(const model::pod& /*pod*/, const state& /*note*/) const override {
    return signature{};
  }

protected:
  struct domain {
    std::string name;
    std::int32_t peers = 0;
  };

  /// One way to divide the nodes.
  struct tally {
    std::vector<domain> domains; ///< Sorted, and without those that have no peer.
    std::int32_t most = 0;
    std::int32_t total = 0;

    void add(const std::string& name, std::int32_t peers);
    std::int32_t operator[](const std::string& name) const;
  };

  /// The survey: a tally for each division.
  using tallies = std::vector<tally>;

  virtual std::size_t divisions() const = 0;
  virtual std::optional<std::string> domain_of(const model::node& node, std::size_t division) const = 0;

  /// Those in the pod's namespace that the selector matches. An empty one matches none.
  static pre_score_result peers_by(const model::pod& pod, model::label_selector selector);
  /// `100 × (whole − part) / whole`, or 100 if the whole is 0.
  static double rest_of(std::int32_t whole, std::int32_t part);
};

} // namespace usher::plugins
