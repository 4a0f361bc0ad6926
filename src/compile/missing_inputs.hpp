#pragma once

#include <string>
#include <string_view>

#include "policy/config.hpp"
#include "sys/path.hpp"

namespace wheelsmith::compile {

/// Returns the lines of a recipe that supply the Python module or the download for want of which a build
/// failed, starting on a new line. It is empty for any other failure. `requirements` is build.requires.
std::string advice_on_missing_inputs(std::string_view output, Strings requirements, const fs::path& tree,
                                     const policy::Config& config);

}  // namespace wheelsmith::compile
