#pragma once

#include "compare/difference.hpp"

namespace wheelsmith::compare {

std::vector<FileChange> file_changes(const Parts& older, const Parts& newer);
/// Includes Requires-Python.
std::vector<VersionChange> requirement_changes(const wheel::Facts& older, const wheel::Facts& newer);
/// A library's version is in its file name, its SONAME, or the wheel's bill of materials.
std::vector<VersionChange> library_changes(const std::vector<const OpenWheel*>& older,
                                           const std::vector<const OpenWheel*>& newer,
                                           const policy::Policy& policy);

}  // namespace wheelsmith::compare
