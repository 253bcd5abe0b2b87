#pragma once

#include "usher/plugins/legacy/peer_score.hpp"

namespace usher::plugins {

/// Spreads the pods of a Service or a controller over nodes and, with twice the weight, over zones. It skips
/// a pod that has spread constraints of its own.
class selector_spread : public peer_score {
public:
  static constexpr std::string_view name = "SelectorSpread";
  static model::kind_list kinds() {
    using enum model::resource;
    return model::declare_each({services, replication_controllers, replica_sets, stateful_sets});
  }

  selector_spread() : peer_score({division{}}) {}

  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  points points_for(const findings& all, std::int32_t on_node,
                    std::span<const std::int32_t> around) const override;

protected:
  virtual model::label_selector selector_of(const model::pod& pod, const node_table& cluster) const;
};

/// The same by Services alone.
class service_spreading final : public selector_spread {
public:
  static constexpr std::string_view name = "ServiceSpreading";
  static model::kind_list kinds() { return {model::declare(model::resource::services)}; }

private:
  model::label_selector selector_of(const model::pod& pod, const node_table& cluster) const override;
};

} // namespace usher::plugins
