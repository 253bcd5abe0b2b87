#pragma once

#include "usher/plugins/framework/object_table.hpp"
#include "usher/plugins/queues/amounts.hpp"

namespace usher::plugins {

/// Numbers the resources as they are first seen. The devices of a DeviceClass are one resource, under
/// whichever name: `deviceclass/NAME`, the class's implicit extended resource, or its `extendedResourceName`,
/// which is then shown.
class resource_numbers {
public:
  /// The count of pods, which limits a queue only if its `capability` names it.
  static constexpr std::size_t pods = 0;

  std::size_t size() const { return names_.size(); }
  const std::string& name_of(std::size_t resource) const { return names_[resource]; }
  bool is_device_class(std::size_t resource) const;

  std::size_t number_of(std::string_view name);
  std::size_t number_of_class(std::string_view name);

  /// Two names for one resource add up in a request. In a queue's terms the larger amount counts.
  amounts of(const model::resource_list& list);
  amounts of(const model::named_amounts& list);

  /// After a change to the DeviceClasses. If it returns true, some name has another number now.
  bool follow_classes(const object_table& objects);

private:
  std::size_t position_of(std::string_view name);

  std::vector<std::string> names_{"pods", "cpu", "memory"};
  std::map<std::string, std::string, std::less<>> extended_names_; ///< By class.
};

} // namespace usher::plugins
