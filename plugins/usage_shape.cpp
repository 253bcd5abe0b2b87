#include "usher/plugins/usage_shape.hpp"

namespace usher::plugins {

usage_shape read_shape(const model::field& list) {
  struct corner {
    points x, y;
  };
  std::vector<corner> corners;
  for (const auto& item : list.items()) {
    item.allow_only({"utilization", "score"});
    const auto x = item["utilization"].integer_in(0, 100);
    if (!corners.empty() && x <= corners.back().x)
      item["utilization"].fail("is not above that of the point before; sort the points by utilization");
    corners.push_back({x, 10 * item["score"].integer_in(0, 10)});
  }
  if (corners.empty())
    list.fail("needs at least one point; give a shape such as [{utilization: 0, score: 0}, "
              "{utilization: 100, score: 10}]");

  usage_shape table{};
  auto right = corners.begin();
  for (points x = 0; x <= max_points; ++x) {
    if (right != corners.end() && x > right->x)
      ++right;
    if (right == corners.begin() || right == corners.end()) {
      table[x] = right == corners.begin() ? corners.front().y : corners.back().y;
    } else {
      const auto left = std::prev(right);
      table[x] = left->y + (right->y - left->y) * (x - left->x) / (right->x - left->x);
    }
  }
  return table;
}

} // namespace usher::plugins
