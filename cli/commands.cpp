#include "usher/cli/commands.hpp"

#include "usher/cli/logging.hpp"

namespace usher::cli {
namespace {

int dispatch(const options& given) {
  const auto log = make_logger(given.verbosity, given.log_json,
                               given.log_json ? given.splits_json_log : given.splits_text_log);
  if (given.command == command::schedule)
    return schedule(given, log);
  if (given.command == command::worker)
    return work(given, log);
  const int status = given.command == command::explain ? explain(given, log) : simulate(given, log);
  if (std::fflush(stdout) != 0)
    throw std::runtime_error{"cannot write to standard output"};
  return status;
}

} // namespace

int run(const std::vector<std::string>& arguments, plugins::registry more_plugins) {
  try {
    auto given = parse_options(arguments);
    if (!given)
      return succeeded;
    given->more_plugins = std::move(more_plugins);
    return dispatch(*given);
  } catch (const std::exception& error) {
    fmt::print(stderr, "usher: {}\n", printable(error.what()));
    return bad_input;
  }
}

} // namespace usher::cli
