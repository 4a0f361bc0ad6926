#pragma once

#include <set>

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

/// Returns the calls that linked the binaries, and those that made what these read.
std::set<const CompilerCall*> calls_behind(const ShippedBinaries& binaries, const CompilerRecord& record,
                                           const CompilerCalls& calls);

/// The build has written into its own tree, so this lays the sources out once more, when it is first asked.
class TrackedSources {
 public:
  explicit TrackedSources(const Request& request);
  TrackedSources(const TrackedSources&) = delete;
  TrackedSources& operator=(const TrackedSources&) = delete;
  ~TrackedSources();

  const fs::path& folder();
  /// Whether they have a file at that path in the tree. In a git checkout, git must track it.
  bool has(const fs::path& path);

 private:
  const Request* request_;
  fs::path folder_;
  bool is_laid_out_ = false;
};

/// Returns the members that no call linked, and that are no copy of a binary in the tracked sources or in
/// what the recipe declares: tools, dependencies, build requirements and the files that it names.
Strings binaries_of_unknown_origin(ShippedBinaries binaries, const CompilerCalls& calls,
                                   const Request& request, const fs::path& python_environment,
                                   const store::Cache& cache);

}  // namespace wheelsmith::compile
