#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "base/cause.hpp"
#include "base/lists.hpp"
#include "sys/file.hpp"
#include "sys/host.hpp"

namespace wheelsmith::sys {

struct Command {
  Strings argv;
  /// All of the child's variables. The program is looked up on this PATH.
  Environment environment = host_environment();
  fs::path folder;
  /// Gets the command line, then the output as it comes.
  File* log = nullptr;
  std::optional<std::chrono::seconds> time_limit;
  /// Asked many times a second. If it answers false, the command is stopped.
  std::function<bool()> keeps_going;
  /// For what must be done even after Ctrl-C.
  bool outlasts_interrupts = false;
};

struct Outcome {
  std::optional<int> exit_code;  ///< Empty if a signal ended the process.
  int signal = 0;
  /// The time limit, if the process was stopped for running past it.
  std::optional<std::chrono::seconds> timed_out_after;
  /// Both streams as they arrived, for people. Of a very long output, only the end is kept.
  std::string output;
  /// Standard output alone, for parsing. With a log, the streams share a pipe to keep their order, and this
  /// has both.
  std::string standard_output;

  bool ok() const { return exit_code == 0 && !timed_out_after; }
  /// "exit code 1", "killed by signal 9 (Killed)" or "timed out after 5 s".
  std::string status_text() const;
  /// Why it failed, if the status or the output points to the machine or the network.
  Cause cause() const;
};

/// Runs a command with no input. Nothing that it started outlives the call, or this process, even if that
/// is killed. Throws Interrupted after Ctrl-C.
Outcome run(const Command& command);

/// The command's trimmed standard output. If it fails, throws an Error that says "cannot PURPOSE" and quotes
/// it.
std::string run_to(std::string_view purpose, const Command& command);

/// Hands the terminal to the command, and returns its exit code. Ctrl-C is then the command's business.
int run_in_terminal(const Command& command);

/// How a command ended, and what it and its children used.
struct ResourceUsage {
  int exit_code = 0;  ///< As a shell reports it: 128 more than the signal, if one ended the command.
  double seconds = 0;
  double cpu_seconds = 0;
  std::uint64_t peak_memory = 0;  ///< The resident bytes of the largest process.
};

/// Runs a command in this process's stead: in its folder and its group, and with all of its descriptors.
ResourceUsage run_measured(Strings argv, const Environment& environment);

}  // namespace wheelsmith::sys
