#pragma once

#include "compile/shipped_binaries.hpp"
#include "policy/gpus.hpp"
#include "recipe/cell.hpp"

namespace wheelsmith::compile {

/// Says what the recorder changed in the compiles behind the wheel's binaries, and what looks like a mistake
/// in them. A probe of a configure script is behind none.
Strings warnings_about_calls(const CompilerRecord& record, const CompilerCalls& calls,
                             const ShippedBinaries& binaries, const recipe::Cell& cell,
                             const policy::Gpus& gpus);

/// Returns a line for a failed build if its last failed call may have needed the builder's own CPU.
std::string hint_from_failed_calls(const CompilerRecord& record, const recipe::Cell& cell);

}  // namespace wheelsmith::compile
