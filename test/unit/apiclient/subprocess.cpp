#include "usher/apiclient/auth/subprocess.hpp"

#include "usher/test/support/test.hpp"

#include <csignal>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace usher::test::subprocess_suite {
namespace {

using namespace std::chrono_literals;
using apiclient::run_command;

bool has_children() {
  return waitpid(-1, nullptr, WNOHANG) >= 0;
}

} // namespace

TEST(a command gets its arguments and environment as they are) {
  CHECK_EQUAL(run_command({{"printf", "%s|", "$A b", "*"}}, {}), "$A b|*|");
  CHECK_EQUAL(run_command({{"env"}, {"A=1"}}, {}), "A=1\n");
  CHECK_EQUAL(run_command({{"cat"}}, {}), "");
  CHECK_EQUAL(run_command({{"head", "-c", "1M", "/dev/zero"}}, {}).size(), apiclient::max_command_output);
}

TEST(a command inherits no socket and no signal settings) {
  const int ours = socket(AF_UNIX, SOCK_STREAM, 0);
  CHECK_EQUAL(
    run_command({{"find", "/proc/self/fd/", "-name", std::to_string(ours), "-lname", "socket:*"}}, {}), "");
  close(ours);

  sigset_t blocked, before;
  sigfillset(&blocked);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  for (const int number : {SIGTERM, SIGPIPE})
    CHECK_CONTAINS(refusal_of([&] {
                     run_command({{"sh", "-c", "kill -" + std::to_string(number) + " $$"}}, {});
                   }),
                   "ended with signal " + std::to_string(number));
  CHECK_CONTAINS(run_command({{"grep", "SigBlk", "/proc/self/status"}}, {}), "0000000000000000");
  std::signal(SIGPIPE, handler);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

TEST(a command that fails or passes a limit is reaped) {
  const std::vector<std::pair<apiclient::command, std::string>> rows{
    {{.arguments = {"/no/such/program"}, .remedy_if_missing = "a hint"}, "No such file or directory; a hint"},
    {{{"/"}}, "Permission denied; check that it is a program"},
    {{{"sh", "-c", "echo 31337; exit 3"}}, "ended with status 3"},
    {{{"yes", "31337"}}, "more than the limit of 1 MiB"},
    {{.arguments = {"sleep", "600"}, .time_limit = 20ms}, "did not end within 20ms"},
    {{.arguments = {"sh", "-c", "exec sleep 600 >&-"}, .time_limit = 20ms}, "did not end within 20ms"},
  };
  for (const auto& row : rows) {
    const auto refusal = refusal_of([&] { run_command(row.first, {}); });
    CHECK_CONTAINS(refusal, row.second);
    CHECK(refusal.find("31337") == refusal.npos && !has_children());
  }
  std::stop_source stop;
  stop.request_stop();
  CHECK_EQUAL(refusal_of([&] { run_command({{"sleep", "600"}}, stop.get_token()); }), "was stopped");
  CHECK(!has_children());
}

} // namespace usher::test::subprocess_suite
