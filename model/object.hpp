#pragma once

#include "usher/model/devices/devices.hpp"
#include "usher/model/groups/pod_group.hpp"
#include "usher/model/groups/queue.hpp"
#include "usher/model/object_key.hpp"
#include "usher/model/objects/custom_content.hpp"
#include "usher/model/storage/storage.hpp"

#include <memory>
#include <variant>

namespace usher::model {

struct namespace_labels {
  label_set labels;
  bool operator==(const namespace_labels&) const = default;
};

/// A Service, ReplicationController, ReplicaSet or StatefulSet.
struct workload {
  label_selector selector;
  bool operator==(const workload&) const = default;
};

struct disruption_budget {
  label_selector selector;
  std::int32_t disruptions_allowed = 0;
  std::vector<std::string> disrupted_pods; ///< Already deducted from `disruptions_allowed`. Sorted.
  bool lacks_selector = false; ///< The Eviction API then applies it to no pod, but an empty one to all.
  bool operator==(const disruption_budget&) const = default;
};

/// What scheduling reads of an object that is neither a Node nor a Pod.
struct object {
  object_key key;
  std::variant<namespace_labels, workload, disruption_budget, volume_claim, persistent_volume, storage_class,
               csi_node, csi_driver, storage_capacity, volume_attachment, device_class, resource_slice,
               resource_claim, device_taint_rule, pod_group, finished_member, queue, priority_class,
               custom_content>
    content;

  // These are set only for a Queue, and if the kind `is_amended` or `is_pod_group`.
  std::string uid;
  std::string version;
  std::string controller_uid;
  bool terminating = false;
  /// Set if this shows what is held for pods: the object as the watch shows it.
  std::shared_ptr<const object> unheld;

  // These are set only with `extras::object_metadata`.
  label_set labels;
  label_set annotations;

  /// Throws if the object is of another kind.
  template <class Content>
  const Content& as() const {
    if constexpr (custom_kind<Content>) {
      if (key.kind != kind_of<Content>())
        throw std::bad_variant_access{};
      return std::get<custom_content>(content).template as<Content>();
    } else {
      return std::get<Content>(content);
    }
  }
  bool operator==(const object&) const;
};

using object_ptr = std::shared_ptr<const object>;

/// Compares two resourceVersions of one resource, which are decimal numbers of any length.
inline bool is_older(std::string_view a, std::string_view b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

inline object_ptr as_watched(const object_ptr& any) {
  return any->unheld ? any->unheld : any;
}

/// Whether it is a claim that a binding has yet to create. Amending it does that.
inline bool is_not_created(const object& any) {
  const auto* claim = std::get_if<resource_claim>(&any.content);
  return claim != nullptr && claim->is_for_extended_resources && any.version.empty();
}

/// Null for no object, or one of another kind.
template <class Content>
const Content* content_of(const object_ptr& any) {
  if constexpr (custom_kind<Content>)
    return any && any->key.kind == kind_of<Content>() ? &any->template as<Content>() : nullptr;
  else
    return any ? std::get_if<Content>(&any->content) : nullptr;
}

/// An object of a custom kind, for a host's own cluster. The namespace is empty unless the kind has one.
template <custom_kind Content>
object_ptr make_object(std::string namespace_name, std::string name, Content content) {
  return std::make_shared<const object>(
    object{{kind_of<Content>(), std::move(namespace_name), std::move(name)},
           custom_content::of(std::move(content))});
}

} // namespace usher::model
