#pragma once

#include <set>

#include "compile/compiler_record.hpp"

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

}  // namespace wheelsmith::compile
