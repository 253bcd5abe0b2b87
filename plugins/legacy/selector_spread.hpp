#pragma once

#include "usher/plugins/legacy/peer_score.hpp"

namespace usher::plugins {

/// Spreads the pods of a Service or a controller over nodes and, with twice the weight, over zones. It skips
/// a pod that has spread constraints of its own.
class selector_spread : public peer_score {
public:
  static constexpr std::string_view name = "SelectorSpread";

  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  points score(const subject& who, const node_info& node) const override;

protected:
  virtual model::label_selector selector_of(const model::pod& pod, const node_table& cluster) const;

private:
  std::size_t divisions() const override { return 2; }
  std::optional<std::string> domain_of(const model::node& node, std::size_t division) const override;
};

/// The same by Services alone.
class service_spreading final : public selector_spread {
public:
  static constexpr std::string_view name = "ServiceSpreading";

private:
  model::label_selector selector_of(const model::pod& pod, const node_table& cluster) const override;
};

} // namespace usher::plugins
