#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

/// The parts of objects that are kept only if a plugin or an extender reads them. They take memory, and each
/// change to them is one more to pass on.
namespace usher::model {

/// Some names, or all.
struct name_set {
  bool has_all = false;
  std::vector<std::string> names;

  static name_set all() { return {true, {}}; }
  static name_set of(std::vector<std::string> names) { return {false, std::move(names)}; }

  bool empty() const { return !has_all && names.empty(); }
  bool contains(std::string_view name) const;
  void add(const name_set& more);
  bool operator==(const name_set&) const = default;
};

/// Which of those parts are wanted. The labels of pods and nodes are always kept.
struct extras {
  name_set pod_annotations;
  name_set node_annotations;
  bool object_metadata = false; ///< The labels and annotations of every other kind.
  bool pod_details = false;

  // For extenders.
  name_set managed_resources;     ///< A pending pod that has to do with one of these keeps its details.
  name_set whole_pods;            ///< The pending pods whose containers name one of these resources.
  bool whole_placed_pods = false; ///< Which may become victims.
  bool whole_nodes = false;

  bool move_facts = false; ///< For rebalancing. They are among the `pod_details`, which have to be kept too.

  static extras all_metadata() { return {name_set::all(), name_set::all(), true, true}; }

  void add(const extras& more);
  bool covers(const extras& wanted) const;
  bool operator==(const extras&) const = default;
};

/// An API object as JSON, or nothing. It does not travel to workers.
class whole_object {
public:
  whole_object() = default;
  explicit whole_object(std::string json) : json_(std::make_shared<const std::string>(std::move(json))) {}

  std::string_view json() const { return json_ ? *json_ : std::string_view{}; }
  bool operator==(const whole_object& other) const { return json_ == other.json_ || json() == other.json(); }

  std::string to_bytes() const { return {}; }
  static whole_object from_bytes(const std::string& /*none*/) { return {}; }

private:
  std::shared_ptr<const std::string> json_;
};

/// A value that is mostly left at its default, and then takes no memory of its own.
template <class T>
struct sparse {
  std::shared_ptr<const T> held;

  const T* operator->() const {
    static const T usual{};
    return held ? held.get() : &usual;
  }
  /// Gives it a value of its own to change, at once: a copy would share that value.
  T& edit() {
    const auto own = std::make_shared<T>(*operator->());
    held = own;
    return *own;
  }
  bool operator==(const sparse& other) const {
    return held == other.held || *operator->() == *other.operator->();
  }
};

} // namespace usher::model
