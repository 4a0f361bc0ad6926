#pragma once

#include <set>

#include "compile/compiler_record.hpp"
#include "store/cache.hpp"

namespace wheelsmith::compile {

struct Request;

/// A library or program for a CPU that is in a wheel.
struct ShippedBinary {
  std::string member;
  std::uint64_t code_size = 0;
  std::string code_hash;
};

using ShippedBinaries = std::vector<ShippedBinary>;

/// Throws Error if the wheel is damaged.
ShippedBinaries binaries_in(const fs::path& wheel, unsigned jobs);

/// Returns the calls that linked the binaries, and those that made what these read.
std::set<const CompilerCall*> calls_behind(const ShippedBinaries& binaries, const CompilerRecord& record,
                                           const CompilerCalls& calls);

/// What a wheel has that this build did not make, and that is no copy of something in the tracked sources or
/// in what the recipe declares: tools, dependencies, build requirements and the files that it names.
struct UnknownOrigins {
  Strings binaries;
  /// By the member that was linked from them, the objects and static libraries. Nothing is known of their
  /// options or their age.
  std::map<std::string, Strings> objects;

  static UnknownOrigins in(const ShippedBinaries& binaries, const CompilerRecord& record,
                           const CompilerCalls& calls, const Request& request,
                           const fs::path& python_environment, const store::Cache& cache);
};

}  // namespace wheelsmith::compile
