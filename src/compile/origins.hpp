#pragma once

#include "compile/shipped_binaries.hpp"
#include "store/cache.hpp"

namespace wheelsmith::compile {

struct Request;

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
