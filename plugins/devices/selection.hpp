#pragma once

#include "usher/plugins/devices/inventory.hpp"
#include "usher/plugins/devices/search_clock.hpp"
#include "usher/plugins/devices/selector_cache.hpp"

namespace usher::plugins {

/// What a search on one node works with.
struct search_tools {
  inventory& amounts;
  const device_features& enabled;
  selector_cache& selectors;
  search_clock& clock;
};

/// Ends a search, and the attempt with it.
struct claim_error {
  std::string message;
};

/// The offers that suit one demand of a claim, whether they are free or not. Each is judged when it is first
/// asked about, since a selector may fail on a device that the search never reaches.
class selection {
public:
  selection(const search_tools& tools, const model::object& claim, const model::device_class& of_class,
            const model::device_demand& demand);

  /// Throws a claim_error if a selector fails.
  bool contains(std::size_t position);
  /// Takes over the answers that the other one has so far.
  void copy_answers(const selection& other) { answers_ = other.answers_; }

private:
  bool passes(std::size_t selector, const inventory::offer& item);

  const search_tools* tools_;
  const model::object* claim_;
  const model::device_class* class_;
  const model::device_demand* demand_;
  std::vector<selector_cache::entry*> selectors_; ///< Those of the class are first. Null until needed.
  std::vector<std::optional<bool>> answers_;
};

} // namespace usher::plugins
