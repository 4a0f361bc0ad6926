#pragma once

#include <span>

#include "compile/file_costs.hpp"
#include "shared_cache/traffic.hpp"

// Where a compile's time goes.
namespace wheelsmith::compile {

struct FileFigures {
  std::string file;
  double seconds = 0;
  std::uint64_t peak_memory = 0;
  std::uint64_t size = 0;  ///< Of what it was compiled or linked into.
};

/// What one run of a compile did, however it ended.
struct CompileReport {
  /// The slowest of the files that were no hit, and those with the most memory and the largest output.
  std::vector<FileFigures> costliest_files;
  double compiler_seconds = 0;
  Strings run_again_alone;
  std::string trace;  ///< A file in Chrome's trace format, which Perfetto opens.
  shared_cache::Traffic shared_cache;
  std::string shard;  ///< "2/8", or empty.
  std::int64_t left_to_other_shards = 0;
  /// Whether a shard's build failed after a placeholder was written, and not in a file of its own.
  bool needed_the_other_shards = false;

  /// Takes the figures from the calls.
  void add(std::span<const CompilerCall> calls);
};

std::string chrome_trace(std::span<const CompilerCall> calls);

/// Follows a running compile, and compares it with the costs of the last one.
class TimeLeft {
 public:
  TimeLeft(FileCosts expected, unsigned jobs)
      : left_(std::move(expected)), total_(left_.size()), jobs_(jobs) {}

  void count(const CompilerCall& call);
  /// Says how many files are done, and how long the rest will take if they are all misses.
  /// The text is empty until a file has been compiled, and when little is left.
  std::string text(std::int64_t now) const;

 private:
  FileCosts left_;
  size_t total_;
  unsigned jobs_;
  std::int64_t first_miss_ = 0;
  size_t misses_ = 0;
  double expected_of_misses_ = 0;
};

}  // namespace wheelsmith::compile
