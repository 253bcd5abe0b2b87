#include "usher/cli/run.hpp"

#include "usher/cli/commands/ask_scheduler.hpp"
#include "usher/cli/commands/commands.hpp"
#include "usher/cli/commands/output_file.hpp"
#include "usher/cli/daemon/logging.hpp"
#include "usher/cli/daemon/plugin_loader.hpp"
#include "usher/plugins/built_in.hpp"

#include <atomic>
#include <new>
#include <unistd.h>

namespace usher::cli {
namespace {

/// A name that is taken is refused here, where its file is known.
plugins::registry with_files(plugins::registry linked, const std::vector<std::string>& paths) {
  auto known = plugins::built_in_plugins({});
  add_plugins(known, linked);
  for (const auto& path : paths) {
    model::within("--plugin " + path, [&] {
      const auto loaded = load_plugins(path);
      add_plugins(known, loaded);
      linked.insert(linked.end(), loaded.begin(), loaded.end());
    });
  }
  return linked;
}

/// An exception will not do. It would abort an actor's thread, or pass for a plugin's fault and change the
/// answer.
[[noreturn]] void end_for_lack_of_memory() {
  static std::atomic_flag is_ending;
  while (is_ending.test_and_set()) // Another thread came first.
    pause();
  output_file::discard_draft();
  std::fputs("usher: out of memory; give it more, or a smaller input\n", stderr);
  _exit(bad_input);
}

int dispatch(const options& given) {
  const bool is_question = given.command == command::explain || given.command == command::simulate ||
                           given.command == command::rebalance || given.command == command::snapshot;
  const auto log = is_question && !given.log_json && given.verbosity == 0
                     ? make_plain_logger()
                     : make_logger(given.verbosity, given.log_json,
                                   given.log_json ? given.splits_json_log : given.splits_text_log);
  // It must not become a second scheduler of the user's cluster by a slip.
  if (given.command == command::schedule &&
      std::string_view{program_invocation_short_name} == "kubectl-usher")
    throw model::input_error{
      "name a command: explain, simulate, rebalance or snapshot; see kubectl usher explain --help"};
  if (given.command == command::schedule)
    return schedule(given, log);
  if (given.command == command::worker)
    return work(given, log);
  const auto tool = given.command == command::explain        ? explain_or_ask_scheduler
                    : given.command == command::snapshot     ? snapshot
                    : given.command == command::simulate     ? simulate
                    : given.command == command::rebalance    ? rebalance
                    : given.command == command::check_config ? check_config
                                                             : convert_config;
  std::set_new_handler(end_for_lack_of_memory);
  const int status = tool(given, log);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw std::runtime_error{"cannot write to standard output"};
  return status;
}

} // namespace

int run(const std::vector<std::string>& arguments, plugins::registry more_plugins) {
  try {
    auto given = parse_options(arguments);
    if (!given)
      return succeeded;
    given->more_plugins = with_files(std::move(more_plugins), given->plugin_files);
    return dispatch(*given);
  } catch (const std::exception& error) {
    fmt::print(stderr, "usher: {}\n", printable(error.what()));
    return bad_input;
  }
}

} // namespace usher::cli
