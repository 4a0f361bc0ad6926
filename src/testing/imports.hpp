#pragma once

#include "testing/clean_room.hpp"
#include "testing/result.hpp"

namespace wheelsmith::testing {

/// The top-level modules and the outermost packages, then every extension module.
Strings importable_modules(const wheel::Facts& facts);

/// The same, with the frameworks that the wheel requires ahead of the extension modules.
Strings modules_to_import(const Candidate& wheel);

/// Imports the modules, and looks at what that loaded.
Case check_import(const CleanRoom& room, const Strings& modules);
/// Imports them again, with the system libraries of the oldest Linux that the wheel promises to run on.
Case check_import_on_oldest_system(const CleanRoom& room, const Strings& modules);

}  // namespace wheelsmith::testing
