#pragma once

#include <string_view>

#include "sys/path.hpp"

namespace wheelsmith::sys {

/// Unpacks a tar, zip or ar archive, however compressed, into `folder`. An entry that would land outside
/// it, by its name or through a link, is refused. Errors call the archive `shown_as`.
void extract(const fs::path& archive, const fs::path& folder, std::string_view shown_as);

/// Like `extract`, but where the archive holds one folder and nothing else, its content goes in `folder`.
void extract_contents(const fs::path& archive, const fs::path& folder, std::string_view shown_as);

}  // namespace wheelsmith::sys
