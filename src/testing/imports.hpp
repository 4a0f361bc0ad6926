#pragma once

#include "testing/clean_room.hpp"
#include "testing/result.hpp"

namespace wheelsmith::testing {

/// This starts the message of a check that passes in a fresh process, and fails in such a one.
constexpr std::string_view after_system_libstdcxx = "in a process that has used the system's libstdc++";

/// The top-level modules and the outermost packages, then every extension module.
Strings importable_modules(const wheel::Facts& facts);

/// The same, with the frameworks that the wheel requires ahead of the extension modules.
Strings modules_to_import(const Candidate& wheel);

/// Imports the modules, and looks at what that loaded. Binaries are then imported again, in a process that
/// has used the system's libstdc++.
Case check_import(const CleanRoom& room, const Strings& modules);
/// Imports them again, with the system libraries of the oldest Linux that the wheel promises to run on.
Case check_import_on_oldest_system(const CleanRoom& room, const Strings& modules);

}  // namespace wheelsmith::testing
