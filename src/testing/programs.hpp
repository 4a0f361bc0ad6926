#pragma once

#include "testing/clean_room.hpp"
#include "testing/result.hpp"

// What a program's arguments mean is unknown, so it is linked by the loader and not run.
namespace wheelsmith::testing {

/// The compiled programs that the wheel installs on PATH.
std::vector<const wheel::Member*> programs_in(const wheel::Facts& facts);

/// Has the loader resolve each program's libraries and symbols, and looks at what that loaded.
Case check_programs(const CleanRoom& room);
/// The same, with the loader and libraries of the oldest Linux that the wheel promises to run on.
Case check_programs_on_oldest_system(const CleanRoom& room);

}  // namespace wheelsmith::testing
