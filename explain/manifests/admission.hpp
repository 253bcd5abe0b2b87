#pragma once

#include "usher/explain/manifests/document.hpp"
#include "usher/model/decode.hpp"
#include "usher/model/manifests.hpp"

#include <map>

namespace usher::model {

/// What a cluster does to an object between its creation and its scheduling: the API server's default
/// admission plugins, and the controllers that make claims.
class admission {
public:
  explicit admission(decode_options options) : options_(std::move(options)) {}

  const decode_options& options() const { return options_; }

  /// Takes note of a class, a LimitRange or a template, and passes over anything else.
  void learn(const document& source);

  /// Whether a new pod gets more than `add_default_tolerations` and `default_priority` give it.
  bool has_more_for(const field& pod) const;
  bool has_priority_class(const std::string& name) const { return priorities_.contains(name); }
  bool lacks_runtime_class(const field& pod) const;

  /// The pod as the server would store it. If `makes_claims`, it comes with those of its templates.
  replica admit(boost::json::value pod, bool is_new, bool makes_claims) const;

  static void add_default_tolerations(pod& target);
  /// For a pod that names no class. Null if that changes nothing.
  pod_ptr with_default_priority(const pod& target) const;

  /// A new claim. If it `may_provision`, and its class does that at once, it is bound and its volume follows
  /// it.
  std::vector<object_ptr> admit_claim(const boost::json::value& claim, bool may_provision = true) const;

private:
  struct priority_class {
    std::int32_t value = 0;
    bool may_preempt = true;
  };

  void learn_storage_class(const field& source);
  void apply_limit_ranges(boost::json::value& pod) const;
  void apply_runtime_class(boost::json::value& pod) const;
  std::vector<object_ptr> make_claims(boost::json::value& pod) const;

  decode_options options_;
  std::map<std::string, priority_class> priorities_{{"system-cluster-critical", {2'000'000'000}},
                                                    {"system-node-critical", {2'000'001'000}}};
  std::optional<priority_class> default_priority_;
  std::map<std::string, document> runtimes_;
  std::map<std::string, std::map<std::string, document>> limit_ranges_; ///< By namespace and name.
  std::map<std::string, document> claim_templates_;                     ///< By `namespace/name`.
  std::map<std::string, storage_class> storage_classes_;
  std::pair<std::int64_t, std::string> default_class_{INT64_MIN, ""}; ///< The newest, with when it was made.
};

inline constexpr std::string_view unknown_runtime_caveat =
  "a RuntimeClass that is not in the input adds no overhead";
inline constexpr std::string_view named_node_caveat =
  "a pod with a nodeName is not scheduled, and nothing checks that it fits there";

/// `default` if it names none.
std::string namespace_of(const field& object);

/// The member, which is made an empty mapping if it is absent or null.
boost::json::value& mapping_at(boost::json::value& parent, std::string_view key);
/// The same for a list.
boost::json::value& list_at(boost::json::value& parent, std::string_view key);

} // namespace usher::model
