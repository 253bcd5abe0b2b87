#include "usher/plugins/image_locality.hpp"

#include "usher/model/base/hash.hpp"

#include <boost/container/flat_map.hpp>

#include <algorithm>

namespace usher::plugins {
namespace {

constexpr std::int64_t least_bytes = 23 << 20;
constexpr std::int64_t most_bytes_a_container = 1000 << 20;

/// How many nodes have each image.
class image_counts final : public table_index {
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

  model::quick_map<std::string, boost::container::flat_map<std::int64_t, std::uint32_t>> holders_;
};

/// The pod's images that some node has, each with its worth.
using wanted_images = std::vector<model::cached_image>;

points score_of(std::int64_t worth, std::int64_t most_bytes) {
  return static_cast<points>(max_points * (std::clamp(worth, least_bytes, most_bytes) - least_bytes) /
                             (most_bytes - least_bytes));
}

/// Which rows have each image.
class image_rows final : public table_index {
public:
  void node_changed(const node_info& row, const model::node* before) override {
    if (before != nullptr && row.node && before->images == row.node->images)
      return;
    if (before != nullptr)
      for (const auto& image : before->images) {
        auto& rows = rows_[image.name];
        rows.erase(std::ranges::lower_bound(rows, row.row));
        if (rows.empty())
          rows_.erase(image.name);
      }
    if (row.node)
      for (const auto& image : row.node->images) {
        auto& rows = rows_[image.name];
        rows.insert(std::ranges::lower_bound(rows, row.row), row.row);
      }
  }

  /// Sorted.
  std::span<const row_id> with(const std::string& image) const {
    const auto found = rows_.find(image);
    return found == rows_.end() ? std::span<const row_id>{} : found->second;
  }

private:
  model::quick_map<std::string, std::vector<row_id>> rows_;
};

class image_scanner final : public scanner {
public:
  image_scanner(const subject& who, std::int64_t ceiling) : who_(who), ceiling_(ceiling) {
    for (const auto& [image, worth] : who.note.as<wanted_images>())
      images_.push_back({who.nodes.index<image_rows>().with(image), worth});
  }

  score_range bounds(block rows) const override {
    std::int64_t everywhere = 0;
    std::int64_t anywhere = 0;
    for (const auto& each : images_) {
      const auto holders = each.holders_in(rows).size();
      anywhere = model::saturating_add(anywhere, holders > 0 ? each.worth : 0);
      everywhere =
        model::saturating_add(everywhere, holders == who_.nodes.present().count(rows) ? each.worth : 0);
    }
    return {score_of(everywhere, ceiling_), score_of(anywhere, ceiling_)};
  }

  void read(leaf_id leaf, row_mask wanted, leaf_values& scores) const override {
    std::array<std::int64_t, leaf_rows> worths{};
    for (const auto& each : images_)
      for (const auto row : each.holders_in({0, leaf}))
        worths[row % leaf_rows] = model::saturating_add(worths[row % leaf_rows], each.worth);
    for_each_bit(wanted,
                 [&](std::uint32_t i) { scores[i] = worths[i] == 0 ? 0 : score_of(worths[i], ceiling_); });
  }

private:
  struct held_image {
    std::span<const row_id> holders;
    std::int64_t worth = 0;

    std::span<const row_id> holders_in(block rows) const {
      return {std::ranges::lower_bound(holders, rows.first_row()),
              std::ranges::lower_bound(holders, rows.end_row())};
    }
  };

  const subject& who_;
  std::int64_t ceiling_;
  std::vector<held_image> images_;
};

} // namespace

pre_score_result image_locality::pre_score(const model::pod& pod, const node_table& cluster) const {
  const auto& counter = cluster.index<image_counts>();
  wanted_images wanted;
  for (const auto images : {std::span{pod.spec.images}, std::span{pod.spec.rare->volume_images}})
    for (const auto& image : images)
      if (const auto worth = counter.worth(image, cluster.node_count()); worth > 0)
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
  return score_of(present, ceiling_for(who.pod));
}

scanner_ptr image_locality::score_scanner(const subject& who, instruction_set /*set*/) const {
  return std::make_unique<image_scanner>(who, ceiling_for(who.pod));
}

std::optional<signature> image_locality::score_signature(const model::pod& pod, const state& note) const {
  return signature::of(note, ceiling_for(pod));
}

/// In 1.36 an image volume adds to the worth, but calculatePriority still counts only the containers.
std::int64_t image_locality::ceiling_for(const model::pod& pod) const {
  const auto volumes = counts_volumes_ ? std::ssize(pod.spec.rare->volume_images) : 0;
  return most_bytes_a_container * std::max<std::int64_t>(1, std::ssize(pod.spec.images) + volumes);
}

} // namespace usher::plugins
