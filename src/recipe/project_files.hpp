#pragma once

#include "sys/path.hpp"

namespace wheelsmith::recipe {

/// A project's own files: not those in hidden folders and environments.
Paths project_files(const fs::path& folder);

}  // namespace wheelsmith::recipe
