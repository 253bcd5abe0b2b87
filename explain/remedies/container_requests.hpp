#pragma once

#include "usher/explain/causes/explanation.hpp"

namespace usher::explain {

/// How a pod's request is made up of those of its containers, so that a change can be put in their terms.
class container_requests {
public:
  using amounts = std::vector<std::int64_t>; ///< Of one resource, for each container.

  /// If the containers are not known, the pod counts as one container with no name. If only their roles are
  /// not, it goes by every choice of roles that adds up to the pod's request.
  container_requests(const request& asked, const model::pod& pod);

  /// The least that has to go for the pod to need that much less. No container gives up all that it has.
  std::optional<plugins::edit> smaller_by(const plugins::shortfall& lack) const;

  /// Those that can be changed: one with no name if the request is set for the pod as a whole.
  amounts amounts_of(const std::string& resource) const;
  /// ` in the container web`, or nothing for one with no name.
  std::string place_of(const std::string& resource, std::size_t container) const;
  /// Returns by how much the pod's request rises.
  std::int64_t set(const std::string& resource, const amounts& changed);
  /// Moves every request for one resource to another.
  void rename(const std::string& resource, const std::string& meant);

private:
  using roles = std::vector<model::container_role>;

  void infer_roles();
  amounts of_containers(std::string_view resource) const;
  bool is_pod_level(const std::string& resource) const;
  std::int64_t total_with(const std::string& resource, const amounts& changed) const;
  std::optional<amounts> cut_to(const std::string& resource, std::int64_t most, std::int64_t step) const;

  std::vector<std::pair<std::string, model::resource_list>> containers_;
  std::vector<roles> possible_roles_;
  model::resource_list total_;
  std::vector<std::string> pod_level_; ///< The resources that the pod requests as a whole.
};

/// Adds to the pod's request, or with a negative amount takes from it.
void add_to_request(model::pod& pod, std::string_view resource, std::int64_t amount);

} // namespace usher::explain
