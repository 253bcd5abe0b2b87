#pragma once

#include "usher/explain/admission/pod_facts.hpp"
#include "usher/explain/admission/refusal.hpp"
#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"

#include <unordered_map>

namespace usher::model {

struct resource_quota {
  std::string namespace_name;
  std::string name;
  amount_map hard;
  std::vector<requirement> scopes; ///< Each key is the name of a scope.
  amount_map used;                 ///< As its status says, until it is among `resource_quotas`.
};

resource_quota decode_quota(const field& source);

/// What some objects of one namespace take of its quotas. It borrows all that it points to.
struct quota_demand {
  const model::pod* pod = nullptr;
  const pod_facts* facts = nullptr;
  std::vector<const object*> objects;
  std::string_view counted; ///< One more object of any other kind, such as `deployments.apps`.
};

/// The admission plugin ResourceQuota, and the controller that keeps its sums.
class resource_quotas {
public:
  /// Charges all that there is to the quotas that it is given.
  using census = std::function<void(resource_quotas&)>;

  /// Each takes the place of one with its name. It has used what `count` finds, or more if a status says so:
  /// the input may lack some objects.
  void put(std::span<const resource_quota> added, const census& count);

  bool empty() const { return all_.empty(); }
  bool has_any_in(const std::string& namespace_name) const {
    return !empty() && all_.contains(namespace_name);
  }

  std::optional<refusal> check(const std::string& namespace_name, const quota_demand& wanted) const;
  /// `times` is 1 for what is created, and -1 for what is deleted.
  void charge(const std::string& namespace_name, const quota_demand& taken, int times);

  /// For each quota of which more is used than it allows, by `namespace/name`: the amounts.
  std::map<std::string, std::string> exceeded() const;

private:
  std::unordered_map<std::string, std::map<std::string, resource_quota>> all_; ///< By namespace and name.
};

} // namespace usher::model
