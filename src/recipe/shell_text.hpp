#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wheelsmith::recipe {

/// Returns what to append to the start of a shell script, so that the shell reads just `text` there. That
/// depends on the quotes that are open. Empty if no spelling is safe, as for most text between backquotes.
std::optional<std::string> as_shell_text(std::string_view text, std::string_view script);

}  // namespace wheelsmith::recipe
