#include "usher/apiclient/auth/subprocess.hpp"

#include "usher/model/base/input_error.hpp"

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace usher::apiclient {
namespace {

using model::input_error;

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> result(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i)
    result[i] = texts[i].data();
  return result;
}

/// Returns an error number, or 0.
int spawn(command& what, int output, pid_t& started) {
  const auto arguments = pointers_to(what.arguments);
  const auto environment = pointers_to(what.environment);
  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setsigmask(&settings, &none);
  posix_spawnattr_setsigdefault(&settings, &all);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                        (what.is_interactive ? 0 : POSIX_SPAWN_SETSID));
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  int error = posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (error == 0 && !what.is_interactive)
    error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (error == 0) // Asio opens its sockets without close-on-exec.
    error = posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  if (error == 0)
    error = posix_spawnp(&started, arguments[0], &files, &settings, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&settings);
  return error;
}

/// A running program. The destructor kills it, unless it has ended.
///
/// Boost.Process 1.81 would add 11 CPU-seconds to the build, as measured with GCC 12 at -O2 on one function
/// that runs a program with a time limit. `popen` has no time limit, and needs a shell.
class child {
public:
  explicit child(command& what) : leads_group_(!what.is_interactive) {
    std::array ends{-1, -1};
    const int error = pipe2(ends.data(), O_CLOEXEC) == 0 ? spawn(what, ends[1], id_) : errno;
    close(ends[1]);
    pipe_ = ends[0];
    if (error == 0)
      return;
    close(pipe_);
    throw input_error{fmt::format("cannot be started: {}; {}", std::generic_category().message(error),
                                  error == ENOENT ? what.remedy_if_missing : "check that it is a program")};
  }

  child(const child&) = delete;
  child& operator=(const child&) = delete;

  ~child() {
    if (!status_) {
      kill(leads_group_ ? -id_ : id_, SIGKILL);
      while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
      }
    }
    close(pipe_);
  }

  /// Adds to `output`, after a wait of at most `milliseconds`. False if nothing came.
  bool read_into(std::string& output, int milliseconds) {
    pollfd wanted{.fd = is_at_end_ ? -1 : pipe_, .events = POLLIN};
    if (poll(&wanted, 1, milliseconds) <= 0)
      return false;
    std::array<char, 16 << 10> piece;
    const auto count = read(pipe_, piece.data(), piece.size());
    is_at_end_ = count == 0;
    output.append(piece.data(), std::max<ssize_t>(count, 0));
    return count > 0;
  }

  /// As `waitpid` gives it, once the program has ended. It is 0 if SIGCHLD is ignored.
  std::optional<int> status() {
    if (int found = 0; !status_ && waitpid(id_, &found, WNOHANG) != 0)
      status_ = found;
    return status_;
  }

private:
  bool leads_group_;
  pid_t id_ = 0;
  int pipe_ = -1;
  bool is_at_end_ = false;
  std::optional<int> status_;
};

} // namespace

std::string run_command(command what, const std::stop_token& stop) {
  constexpr int milliseconds_between_looks = 10;
  const auto deadline = std::chrono::steady_clock::now() + what.time_limit;
  child program{what};
  std::string output;
  // The end of the program counts, not that of the pipe, which it may have left to a daemon.
  for (bool has_more = true; has_more;) {
    const bool has_ended = program.status().has_value();
    has_more = program.read_into(output, has_ended ? 0 : milliseconds_between_looks) || !has_ended;
    if (output.size() > max_command_output)
      throw input_error{"printed more than the limit of 1 MiB; have it print less"};
    if (stop.stop_requested())
      throw input_error{"was stopped"};
    if (!has_ended && std::chrono::steady_clock::now() > deadline)
      throw input_error{fmt::format("did not end within {}; run it by hand to see what it waits for",
                                    model::format_duration(what.time_limit))};
  }
  if (const int status = *program.status(); status != 0)
    throw input_error{fmt::format("ended with {} {}; see what it wrote to standard error",
                                  WIFEXITED(status) ? "status" : "signal",
                                  WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status))};
  return output;
}

} // namespace usher::apiclient
