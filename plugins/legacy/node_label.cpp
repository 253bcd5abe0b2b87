#include "usher/plugins/legacy/node_label.hpp"

#include "usher/model/decode.hpp"

#include <algorithm>

namespace usher::plugins {

node_label::wishes::wishes(const model::field& wanted, const model::field& unwanted)
  : present(model::decode_names(wanted)), absent(model::decode_names(unwanted)) {
  for (const auto& key : unwanted.items())
    if (std::ranges::count(present, key.text()) > 0)
      key.fail(model::quoted(key.text()) + " is to be both present and absent; keep one of the two");
}

std::size_t node_label::wishes::met_by(const model::node& node) const {
  const auto has = [&](const std::string& key) { return find_label(node.labels, key) != nullptr; };
  return std::ranges::count_if(present, has) + absent.size() - std::ranges::count_if(absent, has);
}

node_label::node_label(const model::field& args)
  : required_(args["presentLabels"], args["absentLabels"]),
    preferred_(args["presentLabelsPreference"], args["absentLabelsPreference"]) {
  args.allow_only({"presentLabels", "absentLabels", "presentLabelsPreference", "absentLabelsPreference"});
}

verdict node_label::filter(const subject& /*who*/, const node_info& node) const {
  return required_.met_by(*node.node) == required_.size()
           ? verdict{}
           : verdict::unresolvable("node(s) didn't have the requested labels");
}

points node_label::score(const subject& /*who*/, const node_info& node) const {
  return static_cast<points>(max_points * preferred_.met_by(*node.node) /
                             std::max<std::size_t>(1, preferred_.size()));
}

} // namespace usher::plugins
