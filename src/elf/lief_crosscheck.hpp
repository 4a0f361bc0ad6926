#pragma once

#include "elf/editor.hpp"

namespace wheelsmith::elf {

/// LIEF holds a file several times over, so larger ones are checked only on request.
constexpr std::uint64_t lief_crosscheck_limit = 64 * mebibyte;

/// Has LIEF, which shares no code with the editor, read an edited file. Throws Error unless it finds the
/// edits made and the symbols and versions of `before` unchanged.
void confirm_edits(const Summary& before, const Edits& edits, const ByteSource& after);

}  // namespace wheelsmith::elf
