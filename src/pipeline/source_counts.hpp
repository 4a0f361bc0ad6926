#pragma once

#include <cstdint>

#include "sys/path.hpp"

namespace wheelsmith::pipeline {

/// How much there is to compile, as far as the names of a project's files tell.
struct SourceCounts {
  std::int64_t gpu_files = 0;
  std::int64_t host_files = 0;

  /// Leaves out the tests, examples and benchmarks, which a wheel's build seldom compiles.
  static SourceCounts under(const fs::path& tree);
};

}  // namespace wheelsmith::pipeline
