#pragma once

#include <cstdint>
#include <string>

namespace usher::scheduling {

/// Names one connection to a worker, and is never used again.
using worker_id = std::uint64_t;

struct worker_facts {
  worker_id id = 0;
  std::string address;
  std::string identity;
};

} // namespace usher::scheduling
