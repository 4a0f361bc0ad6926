#pragma once

#include "recipe/cell.hpp"
#include "sys/file.hpp"

namespace wheelsmith::compile {

/// Applies a patch with GNU patch.
/// Throws Rejected, naming the patch and the hunks that fail, or saying that it is already applied.
void apply_patch(const fs::path& program, const recipe::Patch& patch, const fs::path& tree, sys::File& log);

}  // namespace wheelsmith::compile
