#pragma once

#include <atomic>
#include <string>

#include "base/progress.hpp"

namespace wheelsmith {

/// One progress bar, which any number of threads may move on. It ends with its scope.
class Meter {
 public:
  Meter(Progress& progress, std::string what, std::uint64_t total)
      : progress_(&progress), what_(std::move(what)), total_(total) {}
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter() { progress_->advance(what_, total_, total_); }

  void add(std::uint64_t bytes) {
    if (const std::uint64_t done = done_ += bytes; done < total_) progress_->advance(what_, done, total_);
  }

 private:
  Progress* progress_;
  std::string what_;
  std::uint64_t total_;
  std::atomic<std::uint64_t> done_ = 0;
};

}  // namespace wheelsmith
