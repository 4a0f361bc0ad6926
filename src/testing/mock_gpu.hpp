#pragma once

#include "testing/clean_room.hpp"
#include "testing/result.hpp"

namespace wheelsmith::testing {

/// For each of the wheel's AMD targets, adds the checks on a mock GPU of that kind: that the runtime finds it
/// and loads the wheel's code, and that the smoke checks for it launch kernels. It never counts as a GPU.
void run_on_mock_gpu(const CleanRoom& room, Result& result);

}  // namespace wheelsmith::testing
