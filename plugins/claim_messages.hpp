#pragma once

#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"

/// What kube-scheduler says of claims of either kind.
namespace usher::plugins {

inline std::string not_found(std::string_view resource, const std::string& name) {
  return std::string{resource} + " \"" + name + "\" not found";
}

inline std::string being_deleted(std::string_view resource, const std::string& name) {
  return std::string{resource} + " \"" + name + "\" is being deleted";
}

inline std::string not_owned(std::string_view kind, const model::object& claim, const model::pod& user) {
  return std::string{kind} + ' ' + claim.key.full_name() + " was not created for pod " + user.full_name() +
         " (pod is not owner)";
}

} // namespace usher::plugins
