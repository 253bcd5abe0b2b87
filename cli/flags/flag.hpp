#pragma once

#include "usher/model/base/time.hpp"

#include <functional>
#include <vector>

/// Flags as values, and readers for what Go's flags take. A reader throws an input_error.
namespace usher::cli {

struct flag {
  /// Called for each occurrence in turn, so the last one wins.
  using handler = std::function<void(const std::string&)>;

  std::string name;
  std::string_view type; ///< Empty for a switch.
  std::string_view help;
  handler use;
};

struct flag_group {
  std::string_view title;
  std::vector<flag> flags;
};

[[noreturn]] void refuse(const std::string& text, std::string_view wanted);
int to_integer(const std::string& text, int lowest, int highest);
/// Without the blanks around the parts, and without empty parts.
std::vector<std::string> split(std::string_view text, char separator = ',');

void read(const std::string& text, std::string& into);
void read(const std::string& text, std::int32_t& into);
void read(const std::string& text, bool& into);
void read(const std::string& text, double& into);
void read(const std::string& text, model::duration& into);

template <class Value>
flag::handler into(Value& target) {
  return [&target](const std::string& text) { read(text, target); };
}

/// The first occurrence replaces the default, and the others add to it.
flag::handler into(std::vector<std::string>& target);

} // namespace usher::cli
