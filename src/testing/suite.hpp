#pragma once

#include "testing/clean_room.hpp"
#include "testing/skipping.hpp"

namespace wheelsmith::testing {

/// Copies the suite into the room, without any sources that would hide the installed wheel. Returns the copy.
fs::path copy_suite(const CleanRoom& room, Result& result);

/// Runs the suite or the packages' own tests with pytest, in as many processes as crashes and reruns take.
void run_suite(const CleanRoom& room, Skipping& skipping, Result& result);

}  // namespace wheelsmith::testing
