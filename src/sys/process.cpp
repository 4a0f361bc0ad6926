#include "sys/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/interrupt.hpp"

namespace wheelsmith::sys {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto grace_period = std::chrono::seconds(2);
constexpr size_t most_output_kept = 16 * mebibyte;

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe open_pipe() {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("open", "a pipe");
  return {.reader = Descriptor(ends[0]), .writer = Descriptor(ends[1])};
}

std::vector<char*> c_strings(Strings& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings assignments_of(const Environment& environment) {
  return mapped(environment, [](const auto& pair) { return pair.first + "=" + pair.second; });
}

/// Starts the command in process group `group`, or in a new one if that is 0. Without descriptors, it gets
/// this process's own.
pid_t spawn(const Command& command, pid_t group, const Descriptor& input = Descriptor(),
            const Descriptor& output = Descriptor(), const Descriptor& errors = Descriptor()) {
  // The shell does the look-up on the child's own PATH, and reports a missing program or folder.
  Strings argv = {"/bin/sh", "-c", R"(cd "$1" && shift && exec "$@")", "wheelsmith",
                  command.folder.empty() ? "." : command.folder.native()};
  append(argv, command.argv);
  Strings variables = assignments_of(command.environment);
  const std::vector<char*> arguments = c_strings(argv);
  const std::vector<char*> envp = c_strings(variables);

  const pid_t child = fork();
  if (child < 0) fail_with_errno("start", command.argv.front());
  if (child == 0) {
    setpgid(0, group);
    dup2(input.number(), STDIN_FILENO);
    dup2(output.number(), STDOUT_FILENO);
    dup2(errors.number(), STDERR_FILENO);
    execve(arguments[0], arguments.data(), envp.data());
    _exit(127);
  }
  setpgid(child, group);  // Also here, since either side may run first.
  return child;
}

/// A process group whose leader waits on a pipe from this process, and ends the group when that closes.
/// So the children stop even if this process gets SIGKILL.
class GuardedGroup {
 public:
  explicit GuardedGroup(const Descriptor& nowhere)
      : lifeline_(open_pipe()),
        id_(spawn({.argv = {"/bin/sh", "-c", "trap '' TERM; read _; kill -TERM 0; sleep 2; kill -KILL 0"},
                   .environment = {{"PATH", "/usr/bin:/bin"}}},
                  0, lifeline_.reader, nowhere, nowhere)) {}
  GuardedGroup(const GuardedGroup&) = delete;
  GuardedGroup& operator=(const GuardedGroup&) = delete;
  ~GuardedGroup() {
    signal(SIGKILL);
    waitpid(id_, nullptr, 0);
  }

  pid_t id() const { return id_; }
  void signal(int number) const { killpg(id_, number); }

 private:
  Pipe lifeline_;
  pid_t id_;
};

void keep_end(std::string& kept, std::string_view block) {
  kept += block;
  if (kept.size() > 2 * most_output_kept) kept.erase(0, kept.size() - most_output_kept);
}

/// Moves what has arrived within `wait_ms` to the outcome and the log. False if that was nothing.
bool collect(const Pipe& output, const Pipe& errors, int wait_ms, File* log, Outcome& outcome) {
  std::array<pollfd, 2> watched = {
      {{.fd = output.reader.number(), .events = POLLIN}, {.fd = errors.reader.number(), .events = POLLIN}}};
  if (poll(watched.data(), log ? 1 : 2, wait_ms) <= 0) return false;
  std::array<char, 65536> buffer = {};
  bool any = false;
  for (const pollfd& stream : watched) {
    const ssize_t count = stream.revents == 0 ? 0 : read(stream.fd, buffer.data(), buffer.size());
    if (count <= 0) continue;
    any = true;
    const std::string_view block(buffer.data(), static_cast<size_t>(count));
    if (log) log->append(block);
    keep_end(outcome.output, block);
    if (stream.fd == output.reader.number()) keep_end(outcome.standard_output, block);
  }
  if (!any) usleep(1000);  // A pipe has closed, and the child is about to end.
  return any;
}

/// Whether the child has ended. A status that cannot be read must never pass for success.
bool reap(pid_t child, const Command& command, int options, int& status) {
  const pid_t ended = waitpid(child, &status, options);
  if (ended < 0) fail_with_errno("wait for", command.argv.front());
  return ended == child;
}

}  // namespace

std::string Outcome::status_text() const {
  if (timed_out_after) return fmt("timed out after {} s", timed_out_after->count());
  return exit_code ? fmt("exit code {}", *exit_code)
                   : fmt("killed by signal {} ({})", signal, strsignal(signal));
}

Cause Outcome::cause() const {
  if (timed_out_after) return Cause::Timeout;
  const Cause logged = cause_in_log(last_lines(output, 200));
  // The kernel's out-of-memory killer sends SIGKILL, which a shell reports as 137.
  const bool was_killed = signal == SIGKILL || exit_code == 128 + SIGKILL;
  return was_killed && logged != Cause::DiskFull ? Cause::OutOfMemory : logged;
}

Outcome run(const Command& command) {
  const auto is_interrupted = [&] { return !command.outlasts_interrupts && interrupting_signal() != 0; };
  if (is_interrupted()) throw Interrupted();
  if (command.log) command.log->append(fmt("$ {}\n", join(mapped(command.argv, shell_quote), " ")));
  const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
  const GuardedGroup group(nowhere);
  Pipe output = open_pipe();
  Pipe errors = open_pipe();
  const pid_t child =
      spawn(command, group.id(), nowhere, output.writer, (command.log ? output : errors).writer);
  output.writer = Descriptor();
  errors.writer = Descriptor();

  Outcome outcome;
  const auto start = Clock::now();
  std::optional<Clock::time_point> asked_to_stop;
  int status = 0;
  while (!reap(child, command, WNOHANG, status)) {
    collect(output, errors, 50, command.log, outcome);
    const bool late = command.time_limit && Clock::now() - start > *command.time_limit;
    if (!asked_to_stop && (late || is_interrupted() || (command.keeps_going && !command.keeps_going()))) {
      group.signal(SIGTERM);
      asked_to_stop = Clock::now();
      if (late) outcome.timed_out_after = command.time_limit;
    }
    if (asked_to_stop && Clock::now() - *asked_to_stop > grace_period) group.signal(SIGKILL);
  }
  // A build tool such as ninja keeps its jobs in groups of their own, and needs a moment to end them.
  if (asked_to_stop) usleep(300'000);
  group.signal(SIGKILL);
  while (collect(output, errors, 0, command.log, outcome)) {
  }
  if (is_interrupted()) throw Interrupted();
  if (WIFEXITED(status)) outcome.exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) outcome.signal = WTERMSIG(status);
  return outcome;
}

int run_in_terminal(const Command& command) {
  int status = 0;
  reap(spawn(command, getpgrp()), command, 0, status);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

ResourceUsage run_measured(Strings argv, const Environment& environment) {
  Strings variables = assignments_of(environment);
  const std::vector<char*> arguments = c_strings(argv);
  const std::vector<char*> envp = c_strings(variables);

  const auto start = Clock::now();
  const pid_t child = fork();
  if (child < 0) fail_with_errno("start", argv.front());
  if (child == 0) {
    // make stops a job by a signal to its first process alone.
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    execvpe(arguments[0], arguments.data(), envp.data());
    perror(arguments[0]);
    _exit(127);
  }
  int status = 0;
  rusage usage = {};
  // A child's status is lost while this signal is ignored.
  static_cast<void>(signal(SIGCHLD, SIG_DFL));
  if (wait4(child, &status, 0, &usage) != child) fail_with_errno("wait for", argv.front());
  const auto seconds_of = [](const timeval& time) {
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
  };
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .seconds = std::chrono::duration<double>(Clock::now() - start).count(),
          .cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
          .peak_memory = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
}

std::string run_to(std::string_view purpose, const Command& command) {
  const Outcome outcome = run(command);
  if (outcome.ok()) return std::string(trim(outcome.standard_output));
  fail_because(outcome.cause(), "cannot {} ({}: {}):\n{}", purpose, base_name(command.argv.front()),
               outcome.status_text(), last_lines(outcome.output, 12));
}

}  // namespace wheelsmith::sys
