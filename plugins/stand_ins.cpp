#include "usher/plugins/stand_ins.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {
namespace {

using model::field;
using model::pod_needs;
using enum extension_point;

struct missing_plugin {
  std::string_view name;
  bool pod_needs::*need = nullptr;
  std::string_view constraint;
  std::vector<extension_point> other_points;
};

class stand_in final : public pre_filter_plugin, public filter_plugin {
public:
  explicit stand_in(missing_plugin missing) : missing_(std::move(missing)) {}

  pre_filter_result pre_filter(const model::pod& pod, const node_table& /*cluster*/) const override {
    return {is_needed_by(pod) ? verdict{} : verdict::skip()};
  }

  verdict filter(const subject& who, const node_info& /*node*/) const override {
    if (!is_needed_by(who.pod))
      return {};
    return verdict::unresolvable(fmt::format("node(s) were passed over, as usher cannot yet check {} ({})",
                                             missing_.constraint, missing_.name));
  }

  std::optional<signature> filter_signature(const model::pod& pod, const state& /*note*/) const override {
    return signature::of(is_needed_by(pod));
  }

  event_set retry_on() const override { return 0; }
  std::vector<extension_point> idle_points() const override { return missing_.other_points; }

private:
  bool is_needed_by(const model::pod& pod) const { return pod.spec.needs.*missing_.need; }

  missing_plugin missing_;
};

std::vector<missing_plugin> missing_plugins() {
  return {
    {"NodeDeclaredFeatures", &pod_needs::node_features, "required node features"},
    {"GangScheduling", &pod_needs::pod_group, "pod groups", {pre_enqueue, reserve, permit}},
  };
}

} // namespace

registration stand_in_for(std::string_view name, std::optional<std::int32_t> default_weight) {
  const auto all = missing_plugins();
  const auto& missing = all.at(std::ranges::find(all, name, &missing_plugin::name) - all.begin());
  const auto make = [missing](const field&, const features&) { return std::make_shared<stand_in>(missing); };
  return {std::string{name}, make, "", default_weight, {}, true};
}

std::vector<std::string> stand_ins_of(const profile& rules) {
  std::vector<std::string> names;
  for (const auto& each : rules.filter)
    if (dynamic_cast<const stand_in*>(each.plugin) != nullptr)
      names.push_back(rules.name_of(each.id));
  return names;
}

} // namespace usher::plugins
