#pragma once

#include <string>
#include <string_view>

namespace wheelsmith::compile {

/// The lines of a build's output that tell what went wrong first. Backends bury those under their own
/// tracebacks. Without a line that looks like an error, the last few.
std::string first_error(std::string_view output);

}  // namespace wheelsmith::compile
