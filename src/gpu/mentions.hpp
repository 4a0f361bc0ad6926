#pragma once

#include "base/bytes.hpp"
#include "base/lists.hpp"

namespace wheelsmith::gpu {

/// Each "gfx" with the hexadecimal digits and wildcards that follow it, as in "gfx90a" and "gfx11xx".
Strings gfx_words_in(std::string_view text);
/// The AMD targets that a text names as whole words: "gfx90a" in "Tensile_gfx90a.dat", but not "gfx90".
Strings amd_targets_in(std::string_view text);
/// The same for all the bytes of a file.
Strings amd_targets_mentioned(const ByteSource& file);

}  // namespace wheelsmith::gpu
