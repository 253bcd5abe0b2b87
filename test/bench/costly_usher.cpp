// usher with one more score plugin, which is slow and cannot be remembered: work for shards to share.

#include "usher/cli/run.hpp"
#include "usher/plugins/framework/node_points.hpp"

namespace {

using namespace usher::plugins;

class costly final : public score_plugin {
public:
  static constexpr std::string_view name = "Costly";

  points score(const subject& who, const node_info& node) const override {
    constexpr int rounds = 400; // About a microsecond.
    const std::hash<std::string> hash_of;
    std::uint64_t hash = hash_of(who.pod.name) ^ hash_of(node.node->name);
    for (int i = 0; i < rounds; ++i)
      hash = (hash ^ (hash >> 29)) * 0xbf58476d1ce4e5b9;
    return static_cast<points>(hash % (max_points + 1));
  }
};

} // namespace

int main(int argc, char** argv) {
  return usher::cli::run({argv + 1, argv + argc}, {describe<costly>(1)});
}
