#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace usher::model {

/// `any` is a toleration's empty effect.
enum class taint_effect : std::uint8_t { any, no_schedule, prefer_no_schedule, no_execute };

struct taint {
  std::string key;
  std::string value;
  taint_effect effect = taint_effect::no_schedule;
  bool operator==(const taint&) const = default;
};

/// An `unknown` operator tolerates nothing.
enum class toleration_operator : std::uint8_t { equal, exists, less_than, greater_than, unknown };

struct toleration {
  std::string key; ///< Empty stands for every key.
  toleration_operator op = toleration_operator::equal;
  std::string value;
  taint_effect effect = taint_effect::any;
  bool operator==(const toleration&) const = default;
};

bool tolerates(std::span<const toleration> tolerations, const taint& mark);
/// Whether there is a NoSchedule or NoExecute taint that is not tolerated.
bool keeps_off(std::span<const taint> taints, std::span<const toleration> tolerations);

} // namespace usher::model
