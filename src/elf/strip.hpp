#pragma once

#include "base/patchwork.hpp"
#include "elf/layout.hpp"

namespace wheelsmith::elf {

/// Whether the file has a symbol table or debug information that the loader does not use.
bool can_be_stripped(const Layout& layout);
/// Returns the file as `strip -s` would leave it. The original must outlive the result.
Patchwork stripped(const ByteSource& original, const Layout& layout);

}  // namespace wheelsmith::elf
