#pragma once

#include <optional>
#include <string_view>

#include "base/lists.hpp"

// Enough of the shell's grammar to recognise simple commands. Nothing is ever run or expanded.
namespace wheelsmith::importers {

/// The words, without their quotes. Empty if a quote is open, or if there is an operator such as | or >.
/// With `marks_dollars`, a $ that the shell would not expand gets a backslash before it.
std::optional<Strings> shell_words(std::string_view command, bool marks_dollars = false);

/// The commands that && and line breaks join. A script with branches, loops or groups stays whole.
Strings split_commands(std::string_view script);

/// "cp3{12,13}-*" gives "cp312-*" and "cp313-*", and so does "cp3{12..13}-*".
Strings expand_braces(const std::string& pattern);

}  // namespace wheelsmith::importers
