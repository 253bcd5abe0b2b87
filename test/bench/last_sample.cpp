// A rival for the benchmark of MeasuredLoad: it scores by a node's last sample alone.
#include "usher/plugins/plugin_file.hpp"

namespace {

using namespace usher;
using namespace usher::plugins;

struct node_usage {
  static constexpr model::resource_names names{"metrics.k8s.io/v1beta1", "NodeMetrics", "nodes", false};
  static node_usage decode(const model::field& object) { return {object["usage"]["cpu"].amount().milli()}; }

  std::int64_t millicores = 0;
};

class last_sample final : public score_plugin {
public:
  static constexpr std::string_view name = "LastSample";
  static model::extras reads() { return {}; }
  static model::kind_list kinds() {
    return {model::declare<node_usage>({.need = model::presence::optional,
                                        .poll_interval = std::chrono::seconds{15},
                                        .in_shards = true,
                                        .wakes_pods = false})};
  }

  points score(const subject& who, const node_info& node) const override {
    const auto* found =
      content_of<node_usage>(who.nodes.objects()[{model::kind_of<node_usage>(), "", node.node->name}]);
    const auto all = std::max<std::int64_t>(node.node->allocatable.cpu, 1);
    return found == nullptr
             ? 0
             : static_cast<points>(max_points * std::max<std::int64_t>(all - found->millicores, 0) / all);
  }
};

} // namespace

USHER_PLUGINS(last_sample)
