#pragma once

#include "testing/clean_room.hpp"
#include "testing/skipping.hpp"

namespace wheelsmith::testing {

/// Runs the recipe's own test driver, and takes the results from the JUnit files that it writes.
void run_driver(const CleanRoom& room, Skipping& skipping, Result& result);

}  // namespace wheelsmith::testing
