#pragma once

#include "usher/model/api_resource.hpp"
#include "usher/test/support/surroundings/api_request.hpp"
#include "usher/test/support/surroundings/scene.hpp"

#include <set>

namespace usher::test {

/// The resources that a cluster has, and its discovery documents.
class served_apis {
public:
  explicit served_apis(const scene& cluster);

  bool has(const api_request& request) const;
  /// For a request that names no resource.
  std::string document_for(const api_request& request) const;

private:
  std::map<std::string, std::set<std::string>> plurals_; ///< By API version.
};

} // namespace usher::test
