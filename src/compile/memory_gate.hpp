#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <thread>

#include "compile/run_settings.hpp"
#include "sys/file.hpp"

// A build tool starts as many compilers as it likes, and each waits here until its memory is free. The claims
// are locked files in one folder, so that of a recorder which is killed ends with it.
namespace wheelsmith::compile {

struct MemoryClaim {
  std::uint64_t expected = 0;
  std::uint64_t used = 0;
};

/// A compiler that would run alone always may.
bool may_start(std::span<const MemoryClaim> running, std::uint64_t expected, const MachineLimits& limits);
/// Once memory is about to run out, the youngest compiler that has outgrown its claim must stop. `running`
/// is in the order of their starts.
bool must_give_way(std::span<const MemoryClaim> running, size_t own, const MachineLimits& limits);

/// The leave to run one compiler. It watches this process's children for as long as it lives.
class MemoryPass {
 public:
  /// Waits for its turn. If `has_threads`, the compiler could do with less, and is stopped even when alone.
  MemoryPass(const RunSettings& run, std::uint64_t expected, bool has_threads);

  /// These tell of all the compiler's processes together.
  std::uint64_t peak() const { return peak_; }
  bool was_stopped() const { return was_stopped_; }

 private:
  void watch(const std::stop_token& stop);
  void publish(std::uint64_t used);

  const RunSettings* run_;
  std::uint64_t expected_;
  bool has_threads_;
  fs::path path_;
  std::optional<sys::TransientLock> lock_;
  std::atomic<std::uint64_t> peak_ = 0;
  std::atomic<bool> was_stopped_ = false;
  std::jthread watcher_;
};

}  // namespace wheelsmith::compile
