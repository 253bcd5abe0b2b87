#pragma once

#include "usher/explain/manifests/document.hpp"
#include "usher/model/extras.hpp"

#include <vector>

namespace usher::model {

/// Every pod template within an object of any kind.
std::vector<field> pod_templates_in(const document& source);

/// Tells whether applying one template over another starts a rollout. The server's defaults, the order of
/// fields and the spelling of amounts make no difference.
struct template_identity {
  std::uint32_t placement = 0;        ///< A digest of the fields that a snapshot keeps.
  std::optional<std::uint32_t> whole; ///< Of all templates of the workload. Absent if a snapshot lacks it.
  std::uint32_t restart = 0;          ///< Of what `kubectl rollout restart` has set. Zero if nothing.

  /// `source` has the template. If it `is_pruned`, only a digest that it carries can stand for the whole.
  static template_identity of(const document& source, const field& model, bool is_pruned);

  /// A restart's annotation outlives a manifest that lacks it.
  bool is_kept_by(const template_identity& applied) const;
};

/// `scheduling_part_of` the object. A workload also gets the digest of its templates, if that `is_wanted` or
/// if they lose something.
boost::json::value stored_part_of(const document& source, const name_set& annotations, bool is_wanted);

} // namespace usher::model
