// A plugin's file whose kind is polled, optional, and read in the shards.
#include "usher/plugins/plugin_file.hpp"

namespace {

using namespace usher;
using namespace usher::plugins;

/// It has the name of its node.
struct load {
  static constexpr model::resource_names names{"load.example.com/v1", "NodeLoad", "nodeloads", false};
  static load decode(const model::field& object) { return {object["percent"].integer_in(0, 100)}; }

  std::int32_t percent = 0;
};

class node_load final : public filter_plugin {
public:
  static constexpr std::string_view name = "NodeLoad";
  static model::extras reads() { return {}; }
  static model::kind_list kinds() {
    return {model::declare<load>(
      {.need = model::presence::optional, .poll_interval = std::chrono::seconds{1}, .in_shards = true})};
  }

  verdict filter(const subject& who, const node_info& node) const override {
    const auto* found = content_of<load>(who.nodes.objects()[{model::kind_of<load>(), "", node.node->name}]);
    return found != nullptr && found->percent > 80 ? verdict::unresolvable("node(s) were busy") : verdict{};
  }
};

} // namespace

USHER_PLUGINS(node_load)
