#pragma once

#include <chrono>

namespace wheelsmith::sys {

/// From now on SIGINT, SIGTERM and SIGHUP only raise a flag. File reads, downloads and child processes
/// watch it and throw Interrupted, so that destructors clean up.
void catch_interrupts();

/// The signal that arrived, or 0.
int interrupting_signal();
void throw_if_interrupted();
/// Sleeps, but not through Ctrl-C.
void wait(std::chrono::milliseconds time);

}  // namespace wheelsmith::sys
