#pragma once

#include <chrono>

namespace wheelsmith::sys {

/// From that time on, all work throws Interrupted, as it does after Ctrl-C.
void set_deadline(std::chrono::steady_clock::time_point time);
/// Whether it is the deadline, and no signal, that interrupts the work.
bool has_deadline_come();

/// While it lives, the deadline spares this thread, which can then save and report what was done.
class DeadlineGrace {
 public:
  DeadlineGrace();
  /// This one spares the thread only for so long, even inside another, and suits work that a server can hold
  /// up.
  explicit DeadlineGrace(std::chrono::milliseconds limit);
  DeadlineGrace(const DeadlineGrace&) = delete;
  DeadlineGrace& operator=(const DeadlineGrace&) = delete;
  ~DeadlineGrace();

 private:
  std::chrono::steady_clock::time_point outer_end_;
};

}  // namespace wheelsmith::sys
