#pragma once

#include <string>
#include <string_view>

#include "base/bytes.hpp"

// What goes wrong when people download and save files.
namespace wheelsmith {

/// Looks only at files of a pointer's size, so that it is cheap enough for every member of a wheel.
bool is_lfs_pointer(const ByteSource& file);

/// "a Git LFS pointer", or a server's page, if that is what was saved in place of a file; else empty.
std::string placeholder_in(const ByteSource& file);

/// Throws an Error that names `file` if the text is such a placeholder, or is UTF-16.
void require_plain_text(std::string_view text, std::string_view file);

/// A text that a user wrote, without a byte order mark, and with LF for any line end. Throws as
/// require_plain_text does.
std::string user_text(std::string_view text, std::string_view file);

/// Why a line that looks right in an editor may not be; empty if it has no such fault.
std::string_view hidden_fault_in(std::string_view line);

}  // namespace wheelsmith
