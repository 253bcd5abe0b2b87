#pragma once

#include "usher/explain/admission/pod_facts.hpp"
#include "usher/explain/admission/refusal.hpp"
#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"

namespace usher::model {

/// The admission plugin LimitRanger.
class limit_ranges {
public:
  /// In place of one with the same name. Throws an input_error.
  void add(const document& source);
  bool has_any_in(const std::string& namespace_name) const { return all_.contains(namespace_name); }

  void give_defaults(boost::json::value& pod) const;
  /// For a pod that has its defaults. A request above its limit is refused too, as a default may cause that.
  std::optional<refusal> check(const pod& added, std::span<const container_facts> containers) const;
  std::optional<refusal> check(const object& claim) const;

private:
  std::map<std::string, std::map<std::string, document>> all_; ///< By namespace and name.
};

} // namespace usher::model
