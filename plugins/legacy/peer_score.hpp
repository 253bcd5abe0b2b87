#pragma once

#include "usher/plugins/framework/node_points.hpp"
#include "usher/plugins/indexes/pods/pod_matcher.hpp"

namespace usher::plugins {

/// A score that goes by how many of the pod's peers are on the nodes that fit, and in their domains. Its
/// PreScore says who the peers are, with `peers_by`.
class peer_score : public pre_score_plugin, public score_plugin {
public:
  /// One way to divide the nodes into domains.
  struct division {
    std::string label; ///< Empty for zones, which go by the labels of both region and zone.
    std::optional<std::string> domain_of(const model::node& node) const;
  };

  struct domain {
    std::string name;
    std::int32_t peers = 0;
  };

  struct tally {
    std::vector<domain> domains; ///< Sorted, and without those that have no peer.
    std::int32_t most = 0;

    /// The peers of domains with one name are added up.
    static tally of(std::vector<domain> parts);
    std::int32_t operator[](const std::string& name) const;
  };

  /// The survey.
  struct findings {
    std::int32_t total = 0;
    std::int32_t most_on_a_node = 0;
    std::vector<tally> by_division;
  };

  /// For a node that is in no domain of a division.
  static constexpr std::int32_t outside = -1;

  explicit peer_score(std::vector<division> divisions) : divisions_(std::move(divisions)) {}

  /// `around` has the peers in each of the node's domains.
  virtual points points_for(const findings& all, std::int32_t on_node,
                            std::span<const std::int32_t> around) const = 0;

  bool score_needs_note() const override { return true; }
  bool surveys() const override { return true; }
  state survey(const subject& who, std::span<const node_info* const> feasible) const override;
  /// For a pod with no peers, which then costs nothing by the node.
  state survey_blocks(const subject& who, const row_set& feasible) const override;
  state merge_surveys(const state& a, const state& b) const override;
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  scanner_ptr score_scanner(const subject& who, instruction_set set) const override;

protected:
  bool has_divisions() const { return !divisions_.empty(); }
  /// Those in the pod's namespace that the selector matches. An empty one matches none.
  static pre_score_result peers_by(const model::pod& pod, model::label_selector selector);
  /// `100 × (whole − part) / whole`, or 100 if the whole is 0.
  static double rest_of(std::int32_t whole, std::int32_t part);

private:
  std::vector<division> divisions_;
};

} // namespace usher::plugins
