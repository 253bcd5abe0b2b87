#pragma once

#include "usher/model/write.hpp"

#include <unordered_map>
#include <unordered_set>

namespace usher::scheduling {

/// Volumes and claims as they will be once the bindings under way have amended them.
///
/// A hold lasts until the watch shows a version that has the amendment, or until its binding ends without
/// having written it. So it may outlast its pod: the watch of pods can be far ahead of that of claims.
class assumed_objects {
public:
  /// How rules are to see an object from now on. It is null if the object is gone.
  struct view {
    model::object_key key;
    model::object_ptr object;
  };

  /// The object as rules are to see it, now that the watch shows it so, or shows it gone.
  model::object_ptr observe(const model::object_key& key, model::object_ptr watched);

  /// Ends the holds on claims that were created no later than this version of another, and that the watch has
  /// never shown: they have come and gone between two lists. Returns their keys.
  std::vector<model::object_key> pass_over(const model::object& watched);

  /// `what.base` has to be the version that the watch shows, or else a claim that `is_not_created`.
  view assume(const model::pod_uid& pod, const model::amend_object& what);
  /// The server has the amendment in this version. Nothing if there is no such hold.
  std::optional<view> confirm(const model::pod_uid& pod, const model::object_key& key,
                              const std::string& version);
  /// Ends the pod's holds that have not been confirmed.
  std::vector<view> forget(const model::pod_uid& pod);

  /// How many objects have a hold.
  std::size_t size() const { return objects_.size(); }

private:
  struct pending_amendment {
    model::pod_uid pod;
    model::amendment change;
    std::optional<std::string> written_in;
  };

  struct held_object {
    model::object_ptr watched;
    std::vector<pending_amendment> holds; ///< In the order of their decisions.
  };

  using object_map = std::unordered_map<model::object_key, held_object>;

  /// Drops the holds that the watch has caught up with, and the entry with the last of them.
  model::object_ptr refresh(object_map::iterator entry);

  object_map objects_;
  std::unordered_set<model::object_key> unseen_; ///< Those among them that are assumed and yet to be created.
  std::unordered_map<model::pod_uid, std::vector<model::object_key>> by_pod_;
};

} // namespace usher::scheduling
