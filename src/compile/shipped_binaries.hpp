#pragma once

#include "compile/compile.hpp"

namespace wheelsmith::compile {

/// A library or program for a CPU that is in a wheel.
struct ShippedBinary {
  std::string member;
  std::uint64_t code_size = 0;
  std::string code_hash;
};

using ShippedBinaries = std::vector<ShippedBinary>;

/// Throws Error if the wheel is damaged.
ShippedBinaries binaries_in(const fs::path& wheel, unsigned jobs);

/// Returns the members that no call linked, and that are no copy of a binary in the tracked sources or in
/// what the recipe declares: tools, dependencies, build requirements and the files that it names.
Strings binaries_of_unknown_origin(ShippedBinaries binaries, const CompilerCalls& calls,
                                   const Request& request, const fs::path& python_environment,
                                   const store::Cache& cache);

}  // namespace wheelsmith::compile
