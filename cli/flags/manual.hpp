#pragma once

#include <string>
#include <vector>

/// The man page and the shells' completions, made from the flags that the program really has.
namespace usher::cli {

struct command_outline {
  struct option {
    std::vector<std::string> names; ///< With their dashes.
    std::string type;               ///< Empty for a switch.
    std::string help;
  };

  std::string path; ///< Such as `usher config check`.
  std::string help;
  std::vector<option> options;
  std::vector<std::string> subcommands;
};

/// The program comes first.
using program_outline = std::vector<command_outline>;

std::string format_man_page(const program_outline& program, const std::string& version);
/// For `bash`, `zsh` or `fish`.
std::string format_completion(const program_outline& program, const std::string& shell);

} // namespace usher::cli
