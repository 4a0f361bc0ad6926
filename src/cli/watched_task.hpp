#pragma once

#include <chrono>
#include <string>

#include "base/lists.hpp"
#include "sys/path.hpp"

namespace wheelsmith::cli {

/// A running stage of a cell, as its log shows it.
class WatchedTask {
 public:
  /// What the log holds already is passed over.
  WatchedTask(std::string_view stage, fs::path log);

  /// The whole lines that the log has gained since the last call.
  Strings read_new_lines();
  /// "compile  1:32  [12/40]  Building kernels.cu"
  std::string status() const;
  const fs::path& log() const { return log_; }

 private:
  std::string stage_;
  fs::path log_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::uint64_t offset_ = 0;
  std::string partial_line_;
  std::string progress_;
  std::string last_line_;
};

}  // namespace wheelsmith::cli
