#include "usher/cli/flags/manual.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

namespace usher::cli {
namespace {

std::string for_roff(std::string text) {
  boost::replace_all(text, "\\", "\\e");
  boost::replace_all(text, "-", "\\-");
  return "\\&" + text; // So that no line is taken for a request.
}

std::string for_fish(std::string text) {
  boost::replace_all(text, "\\", "\\\\");
  boost::replace_all(text, "'", "\\'");
  return '\'' + text + '\'';
}

/// The same `case` serves bash and zsh. It sets `offers` from `found`, the subcommands that have been typed.
std::string offers_by_command(const program_outline& program) {
  std::string text;
  for (const auto& command : program) {
    auto words = command.subcommands;
    for (const auto& option : command.options)
      words.insert(words.end(), option.names.begin(), option.names.end());
    text += fmt::format("    '{}') offers='{}' ;;\n", command.path, fmt::join(words, " "));
  }
  std::vector<std::string> paths;
  for (const auto& command : program)
    paths.push_back('\'' + command.path + '\'');
  return fmt::format(R"(  local found=usher word offers
  for word in "${{typed[@]}}"; do
    case "$found $word" in
      {}) found="$found $word" ;;
    esac
  done
  case $found in
{}  esac
)",
                     fmt::join(paths, " | "), text);
}

std::string complete_in_fish(const program_outline& program) {
  std::string text;
  for (const auto& command : program) {
    const auto last = command.path.substr(command.path.rfind(' ') + 1);
    auto condition = &command == &program.front() ? "true" : "__fish_seen_subcommand_from " + last;
    if (!command.subcommands.empty())
      condition +=
        fmt::format("; and not __fish_seen_subcommand_from {}", fmt::join(command.subcommands, " "));
    const auto start = "complete -c usher -n " + for_fish(condition);
    for (const auto& name : command.subcommands)
      text += fmt::format("{} -a {}\n", start, name);
    for (const auto& [names, type, help] : command.options)
      for (const auto& name : names)
        text +=
          fmt::format("{} {} {}{} -d {}\n", start, name.starts_with("--") ? "-l" : "-s",
                      name.substr(name.find_first_not_of('-')), type.empty() ? "" : " -r", for_fish(help));
  }
  return text;
}

} // namespace

std::string format_man_page(const program_outline& program, const std::string& version) {
  auto text = fmt::format(R"(.TH USHER 1 "" "usher {}"
.SH NAME
usher \- a Kubernetes scheduler
.SH SYNOPSIS
.B usher
.RI [ command ]
.RI [ flags ]
)",
                          version);
  for (const auto& [path, help, options, subcommands] : program) {
    text += fmt::format(".SH \"{}\"\n{}\n", path == "usher" ? "DESCRIPTION" : path, for_roff(help));
    for (const auto& option : options)
      text += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", for_roff(fmt::to_string(fmt::join(option.names, ", "))),
                          for_roff(option.type), for_roff(option.help));
  }
  return text + R"(.SH "EXIT STATUS"
0 on success, 1 if a pod does not fit or the scheduler cannot go on, and 2 for a bad flag or file.
.SH SIGNALS
SIGTERM and SIGINT stop the scheduler in order, SIGHUP reloads its configuration, and SIGUSR2 logs its gauges.
.SH "SEE ALSO"
The manual and the examples are in
.IR /usr/share/doc/usher .
)";
}

std::string format_completion(const program_outline& program, const std::string& shell) {
  if (shell == "fish")
    return complete_in_fish(program);
  if (shell == "zsh")
    return fmt::format(R"(#compdef usher
_usher() {{
  local -a typed=("${{(@)words[2,CURRENT-1]}}")
{}  compadd -- ${{=offers}} || _files
}}
if [[ $funcstack[1] == _usher ]]; then _usher "$@"; else compdef _usher usher; fi
)",
                       offers_by_command(program));
  return fmt::format(R"(# shellcheck shell=bash
_usher() {{
  local typed=("${{COMP_WORDS[@]:1:COMP_CWORD-1}}") current=${{COMP_WORDS[COMP_CWORD]}}
{}  # After a flag comes its value, which is mostly a file.
  [[ $current != -* && ${{COMP_WORDS[COMP_CWORD-1]}} == [-=]* ]] && offers=
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$current")
}}
complete -o default -F _usher usher
)",
                     offers_by_command(program));
}

} // namespace usher::cli
