#include "usher/plugins/queues/resource_numbers.hpp"

#include "usher/plugins/devices/extended_resources.hpp"

namespace usher::plugins {

bool resource_numbers::is_device_class(std::size_t resource) const {
  return names_[resource].starts_with(model::queue_device_prefix) ||
         std::ranges::any_of(extended_names_,
                             [&](const auto& each) { return each.second == names_[resource]; });
}

std::size_t resource_numbers::position_of(std::string_view name) {
  const auto position = std::ranges::find(names_, name) - names_.begin();
  if (position == std::ssize(names_))
    names_.emplace_back(name);
  return position;
}

std::size_t resource_numbers::number_of(std::string_view name) {
  for (const auto prefix : {model::queue_device_prefix, model::device_class_prefix})
    if (name.starts_with(prefix))
      return number_of_class(name.substr(prefix.size()));
  return position_of(name);
}

std::size_t resource_numbers::number_of_class(std::string_view name) {
  const auto extended = extended_names_.find(name);
  return position_of(extended != extended_names_.end()
                       ? extended->second
                       : std::string{model::queue_device_prefix}.append(name));
}

amounts resource_numbers::of(const model::resource_list& list) {
  amounts result;
  list.for_each([&](std::string_view name, std::int64_t amount) { result.at(number_of(name)) += amount; });
  return result;
}

amounts resource_numbers::of(const model::named_amounts& list) {
  amounts result;
  for (const auto& [name, amount] : list) {
    auto& own = result.at(number_of(name));
    own = std::max<amounts::value>(own, amount);
  }
  return result;
}

bool resource_numbers::follow_classes(const object_table& objects) {
  decltype(extended_names_) now;
  for (const auto& [key, each] : objects.of(model::resource::device_classes))
    if (const auto& name = each->as<model::device_class>().extended_resource;
        !name.empty() && class_behind(name, objects) == each)
      now[key.name] = name;
  return std::exchange(extended_names_, now) != now;
}

} // namespace usher::plugins
