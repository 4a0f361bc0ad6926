#pragma once

#include "compile/compiler_record.hpp"

namespace wheelsmith::compile {

/// Returns the file names of the kernel sources that string literals in Python code name. Comments and prose
/// do not count.
Strings kernel_files_named_in(std::string_view python);

/// Returns the kernel sources, relative to the tree, that the wheel's Python code names, and that are neither
/// in the wheel nor compiled into it. A package that compiles them at run time would not find them.
Strings kernel_sources_left_out(const fs::path& wheel, const fs::path& tree, const CompilerCalls& calls);

}  // namespace wheelsmith::compile
