#pragma once

#include <string>
#include <vector>

namespace usher::model {

/// Why the API server does not take an object.
struct refusal {
  std::string plugin;                ///< `Priority`, `LimitRanger`, `ResourceQuota`, or else `Validation`.
  std::string message;               ///< In the server's words.
  std::vector<std::string> remedies; ///< Each would have that plugin take the object.
};

} // namespace usher::model
