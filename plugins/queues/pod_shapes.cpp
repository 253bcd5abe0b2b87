#include "usher/plugins/queues/pod_shapes.hpp"

namespace usher::plugins {
namespace {

auto shape_fields(const model::pod_spec& spec) {
  return std::tie(spec.uses.request, spec.node_selector, spec.affinity, spec.tolerations);
}

} // namespace

pod_shape& pod_shapes::add(const model::pod_ptr& pod) {
  if (last_added_ == nullptr || shape_fields(last_added_->example->spec) != shape_fields(pod->spec)) {
    std::uint64_t hash = 0;
    std::apply([&](const auto&... each) { ((hash = model::hash_of(each, hash)), ...); },
               shape_fields(pod->spec));
    last_added_ = &shapes_[hash];
    if (!last_added_->example) {
      *last_added_ = {pod, numbers_.of(pod->spec.uses.request), hash};
      room_.note_tolerations(*pod, 1);
    }
  }
  ++last_added_->pods;
  return *last_added_;
}

void pod_shapes::remove(pod_shape& shape) {
  if (--shape.pods > 0)
    return;
  room_.note_tolerations(*shape.example, -1);
  last_added_ = nullptr;
  shapes_.erase(std::uint64_t{shape.hash});
}

bool pod_shapes::fits_on(const pod_shape& shape, const node_info& row) const {
  const auto& spec = shape.example->spec;
  return row.node && room_.is_large_enough(row.row, shape.request) &&
         !keeps_off(row.node->taints, spec.tolerations) &&
         model::has_labels(row.node->labels, spec.node_selector) && spec.affinity.allows(*row.node);
}

bool pod_shapes::fits_somewhere(pod_shape& shape, const node_table& cluster) {
  if (!std::exchange(shape.is_checked, true)) {
    const auto rows = cluster.rows();
    shape.fits_on.reset();
    if (room_.exceeds_every_node(shape.request, numbers_))
      return false;
    for (std::size_t i = 0; i < rows.size() && !shape.fits_on; ++i)
      if (const auto& row = rows[(last_fit_ + i) % rows.size()]; fits_on(shape, row))
        shape.fits_on = row.row;
    last_fit_ = shape.fits_on.value_or(last_fit_);
  }
  return shape.fits_on.has_value();
}

bool pod_shapes::review(const usable_room::news& changed, const node_table& cluster) {
  if (changed.nodes.empty())
    return false;
  bool has_flipped = changed.largest;
  for (auto& entry : shapes_) {
    auto& shape = entry.second;
    const auto fits = [&](row_id row) { return fits_on(shape, cluster.rows()[row]); };
    shape.is_checked &= !changed.largest;
    if (!shape.is_checked || (shape.fits_on ? !std::ranges::binary_search(changed.nodes, *shape.fits_on)
                                            : std::ranges::none_of(changed.nodes, fits)))
      continue;
    const bool has_fitted = shape.fits_on.has_value();
    shape.is_checked = false;
    has_flipped |= fits_somewhere(shape, cluster) != has_fitted;
  }
  return has_flipped;
}

} // namespace usher::plugins
