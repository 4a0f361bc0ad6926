#pragma once

#include "compile/call_description.hpp"
#include "compile/call_outline.hpp"
#include "compile/option_lists.hpp"

namespace wheelsmith::compile {

/// Runs a call whose options are final, and notes in `call` how it went. It asks the cache first, then waits
/// for memory, and runs a compiler that was killed for memory once more, alone. Returns what it left to
/// describe it by.
CallEvidence run_call(CompilerCommand command, const CallOutline& outline, const RecorderSettings& settings,
                      const RunSettings& run, const CompilerRecord& record, CompilerCall& call);

/// The preloaded library, in the record's folder.
constexpr std::string_view trace_library = "libfile-trace.so";

}  // namespace wheelsmith::compile
