#pragma once

#include "testing/clean_room.hpp"
#include "testing/result.hpp"

namespace wheelsmith::testing {

/// `modules` are imported before an extension, which needs their libraries. Throws Rejected if the check
/// fails.
Case run_smoke_check(const recipe::SmokeCheck& check, const CleanRoom& room, const Strings& modules);
/// Runs it whether or not there is a GPU, with more variables.
Case run_smoke_check_with(const sys::Environment& variables, const recipe::SmokeCheck& check,
                          const CleanRoom& room, const Strings& modules);

}  // namespace wheelsmith::testing
