#include "usher/plugins/image_locality.hpp"

#include <algorithm>
#include <map>

namespace usher::plugins {
namespace {

constexpr std::int64_t least_bytes = 23 << 20;
constexpr std::int64_t most_bytes_a_container = 1000 << 20;

/// How many nodes have each image.
class image_census final : public table_index {
public:
  void node_changed(const node_info& row, const model::node* before) override {
    if (before != nullptr)
      std::ranges::for_each(before->images, [&](const auto& image) { forget(image); });
    if (row.node)
      for (const auto& [name, bytes] : row.node->images)
        ++holders_[name][bytes];
  }

  /// Size times share, in bytes.
  std::int64_t worth(const std::string& image, std::size_t node_count) const {
    const auto found = holders_.find(image);
    if (found == holders_.end())
      return 0;
    double holders = 0;
    for (const auto& [bytes, nodes] : found->second)
      holders += nodes;
    const auto size = static_cast<double>(found->second.rbegin()->first);
    return static_cast<std::int64_t>(std::min(1e18, size * (holders / static_cast<double>(node_count))));
  }

private:
  void forget(const model::cached_image& image) {
    auto& by_size = holders_[image.name];
    if (--by_size[image.bytes] == 0)
      by_size.erase(image.bytes);
    if (by_size.empty())
      holders_.erase(image.name);
  }

  std::unordered_map<std::string, std::map<std::int64_t, std::uint32_t>> holders_;
};

/// The pod's images that some node has, each with its worth.
using wanted_images = std::vector<model::cached_image>;

} // namespace

pre_score_result image_locality::pre_score(const model::pod& pod, const node_table& cluster) const {
  const auto& census = cluster.index<image_census>();
  wanted_images wanted;
  for (const auto& image : pod.spec.images)
    if (const auto worth = census.worth(image, cluster.node_count()); worth > 0)
      wanted.push_back({image, worth});
  if (wanted.empty())
    return {verdict::skip()};
  return {.note = state::of(std::move(wanted))};
}

points image_locality::score(const subject& who, const node_info& node) const {
  std::int64_t present = 0;
  for (const auto& [image, worth] : who.note.as<wanted_images>())
    if (std::ranges::binary_search(node.node->images, image, {}, &model::cached_image::name))
      present = model::saturating_add(present, worth);
  const auto most_bytes = most_bytes_a_container * std::ssize(who.pod.spec.images);
  return static_cast<points>(max_points * (std::clamp(present, least_bytes, most_bytes) - least_bytes) /
                             (most_bytes - least_bytes));
}

std::optional<signature> image_locality::score_signature(const model::pod& pod, const state& note) const {
  return signature::of(note, pod.spec.images.size());
}

} // namespace usher::plugins
