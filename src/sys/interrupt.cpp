#include "sys/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <thread>

#include "base/error.hpp"

namespace wheelsmith::sys {
namespace {

std::atomic<int> arrived = 0;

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

int interrupting_signal() { return arrived; }

void throw_if_interrupted() {
  if (arrived != 0) throw Interrupted();
}

void wait(std::chrono::milliseconds time) {
  using namespace std::chrono_literals;
  for (; time > 0ms; time -= 50ms) {
    throw_if_interrupted();
    std::this_thread::sleep_for(50ms);
  }
}

}  // namespace wheelsmith::sys
