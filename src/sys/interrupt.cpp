#include "sys/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "sys/deadline.hpp"

namespace wheelsmith::sys {
namespace {

using Deadline = std::chrono::steady_clock::time_point;

std::atomic<int> arrived = 0;
std::atomic<Deadline> deadline = Deadline::max();
thread_local Deadline end_of_grace = Deadline::min();

}  // namespace

void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int number) { arrived = number; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A write past the size limit then fails as on a full disk. Unlike SIG_IGN, children do not inherit this.
  std::signal(SIGXFSZ, [](int /*number*/) {});
  // If the parent ignored SIGCHLD, the kernel would discard the exit status of every child.
  std::signal(SIGCHLD, SIG_DFL);
  // Under nohup, a hang-up must stay ignored.
  struct sigaction before = {};
  sigaction(SIGHUP, nullptr, &before);
  if (before.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

void set_deadline(Deadline time) { deadline = time; }

bool has_deadline_come() {
  return arrived == 0 && deadline.load() != Deadline::max() && Deadline::clock::now() >= deadline.load();
}

DeadlineGrace::DeadlineGrace() : outer_end_(std::exchange(end_of_grace, Deadline::max())) {}
DeadlineGrace::DeadlineGrace(std::chrono::milliseconds limit)
    : outer_end_(std::exchange(end_of_grace, Deadline::clock::now() + limit)) {}
DeadlineGrace::~DeadlineGrace() { end_of_grace = outer_end_; }

int interrupting_signal() {
  return has_deadline_come() && Deadline::clock::now() >= end_of_grace ? SIGALRM : arrived.load();
}

void throw_if_interrupted() {
  if (interrupting_signal() != 0) throw Interrupted();
}

void wait(std::chrono::milliseconds time) {
  using namespace std::chrono_literals;
  for (; time > 0ms; time -= 50ms) {
    throw_if_interrupted();
    std::this_thread::sleep_for(50ms);
  }
}

}  // namespace wheelsmith::sys
