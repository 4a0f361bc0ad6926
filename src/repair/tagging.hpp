#pragma once

#include "repair/bundling.hpp"

namespace wheelsmith::repair {

/// The platform tags that the repaired wheel has earned.
/// Throws Rejected, naming the files and symbols, if it cannot reach the requested platform.
Strings choose_platform_tags(const wheel::LinuxView& view, const Bundling& bundling, const Request& request,
                             const policy::Platforms& platforms);

}  // namespace wheelsmith::repair
