#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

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
  /// Empty on success; else "exit code 1", "killed by signal 9 (Killed)" or "timed out after 5 s".
  std::string failure;
  /// Standard output and standard error together. Of a very long output, only the end.
  std::string output;

  bool ok() const { return failure.empty(); }
};

/// Runs a command with no input. Nothing that it started outlives the call, or this process, even if that
/// is killed. Throws Interrupted after Ctrl-C.
Outcome run(const Command& command);

/// The command's trimmed output. If it fails, throws an Error that says "cannot PURPOSE" and quotes it.
std::string run_to(std::string_view purpose, const Command& command);

/// Hands the terminal to the command, and returns its exit code. Ctrl-C is then the command's business.
int run_in_terminal(const Command& command);

}  // namespace wheelsmith::sys
