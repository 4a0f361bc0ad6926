#include "compile/memory_gate.hpp"

#include <unistd.h>

#include <condition_variable>
#include <mutex>

#include "base/error.hpp"
#include "compile/compiler_record.hpp"
#include "sys/descendants.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::compile {
namespace {

/// Returns the claims of the compilers that run, the oldest first, and where `own` is among them.
std::pair<std::vector<MemoryClaim>, size_t> claims_in(const fs::path& folder, const fs::path& own) {
  std::vector<MemoryClaim> claims;
  size_t position = 0;
  for (const fs::path& path : sys::list_folder(folder, "*.claim")) {
    try {
      if (const auto abandoned = sys::FileLock::try_to_take(path)) {
        unlink(path.c_str());
        continue;
      }
      const std::string bytes = sys::read_file(path);
      ByteReader in(bytes);
      if (path == own) position = claims.size();
      claims.push_back({.expected = in.u64(), .used = in.u64()});
    } catch (const Error&) {
      continue;  // That compiler has just ended.
    }
  }
  return {claims, position};
}

}  // namespace

bool may_start(std::span<const MemoryClaim> running, std::uint64_t expected, const MachineLimits& limits) {
  for (const MemoryClaim& claim : running) expected += std::max(claim.expected, claim.used);
  return running.empty() || (running.size() < limits.jobs && expected <= limits.memory);
}

bool must_give_way(std::span<const MemoryClaim> running, size_t own, const MachineLimits& limits) {
  std::uint64_t used = 0;
  std::optional<size_t> youngest;
  for (size_t i = 0; i < running.size(); ++i) {
    used += running[i].used;
    if (running[i].used > running[i].expected) youngest = i;
  }
  return used > limits.memory && youngest == own;
}

MemoryPass::MemoryPass(const RunSettings& run, std::uint64_t expected, bool has_threads)
    : run_(&run),
      expected_(std::clamp<std::uint64_t>(expected, 1, run.limits.memory)),
      has_threads_(has_threads) {
  // Whoever is next keeps the door while it waits, so that small files cannot starve a large one.
  const sys::FileLock door(fs::path(run.gate_folder) / "door");
  while (!may_start(claims_in(run.gate_folder, "").first, expected_, run.limits))
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  path_ = fs::path(run.gate_folder) / fmt("{}-{}.claim", CompilerCall::now(), getpid());
  lock_.emplace(path_);
  publish(0);
  watcher_ = std::jthread([this](const std::stop_token& stop) {
    try {
      watch(stop);
    } catch (const std::exception&) {
      return;  // The run is being stopped, and its folder has gone.
    }
  });
}

void MemoryPass::publish(std::uint64_t used) {
  sys::File::open_to_append(path_).write_at(0, encode_number(expected_, 8) + encode_number(used, 8));
}

void MemoryPass::watch(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return stop.stop_requested(); })) {
    const std::uint64_t used = sys::memory_of_descendants();
    peak_ = std::max(peak_.load(), used);
    publish(used);
    if (used <= expected_) continue;
    // The kernel would choose a victim only after minutes of thrashing, and on CI that is often the runner.
    const auto [claims, own] = claims_in(run_->gate_folder, path_);
    if ((claims.size() == 1 && !has_threads_) || !must_give_way(claims, own, run_->limits)) continue;
    was_stopped_ = true;
    sys::kill_descendants();
    return;
  }
}

}  // namespace wheelsmith::compile
