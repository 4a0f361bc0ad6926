#pragma once

#include "testing/clean_room.hpp"
#include "testing/result.hpp"

namespace wheelsmith::testing {

/// Gives `work` a Python on the system libraries of the oldest Linux that the wheel promises to run on, as a
/// command that lacks only its arguments. That Python does not know the room's site-packages. `preload` is a
/// library to load ahead, or empty. If `work` throws Rejected, so does this, unless the old system is at
/// fault. Throws Error if that system cannot be had.
Case on_oldest_system(const CleanRoom& room, const fs::path& preload,
                      const std::function<void(const sys::Command&)>& work);
/// The same, for work that needs no Python.
Case with_oldest_system(const CleanRoom& room, const std::function<void(const toolchain::OldSystem&)>& work);

}  // namespace wheelsmith::testing
