// A score plugin for `usher --plugin recently_used.so`. docs/plugins.md walks through it.
#include "usher/plugins/plugin_file.hpp"

#include <algorithm>
#include <functional>

namespace {

using namespace usher;
using namespace usher::plugins;

/// Prefers the node that last took a pod, and less and less the `nodes` - 1 before it.
class recently_used final : public pre_score_plugin, public score_plugin {
public:
  static constexpr std::string_view name = "RecentlyUsed";
  static constexpr std::string_view default_args = R"({"nodes": 1})";
  static model::extras reads() { return {}; } // It needs no annotation.

  explicit recently_used(const model::field& args) : nodes_(args["nodes"].integer_in(1, 100)) {
    args.allow_only({"nodes"});
  }

  /// Sees every node, once for each pod.
  pre_score_result pre_score(const model::pod& /*pod*/, const node_table& cluster) const override {
    turns latest;
    for (const auto& row : cluster.rows())
      if (row.node && row.last_chosen > 0)
        latest.push_back(row.last_chosen);
    const auto kept = std::min<std::ptrdiff_t>(nodes_, std::ssize(latest));
    std::ranges::partial_sort(latest, latest.begin() + kept, std::greater{});
    latest.resize(kept);
    return {.note = state::of(std::move(latest))};
  }
  bool score_needs_note() const override { return true; }

  /// Sees one node, perhaps in another process, and the note.
  points score(const subject& who, const node_info& node) const override {
    const auto& latest = who.note.as<turns>();
    const auto found = std::ranges::find(latest, node.last_chosen);
    return found == latest.end() ? 0 : max_points * (nodes_ - (found - latest.begin())) / nodes_;
  }

private:
  using turns = std::vector<std::uint64_t>;

  std::int32_t nodes_;
};

} // namespace

USHER_PLUGINS(recently_used)
