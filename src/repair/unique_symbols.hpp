#pragma once

#include "repair/closure.hpp"

// The unique symbols of a private copy become weak, also in one that another tool bundled. A file that needs
// the copy and defines the same symbol imports it instead. A symbol stays unique if libraries that different
// modules load share it and neither needs the other, except in a C++ runtime.
namespace wheelsmith::repair {

/// Keeps the loader from merging a private copy's unique symbols with the original's. The files of the wheel
/// go on sharing one instance of each. It must come after the symbols to hide are chosen.
void plan_unique_symbols(const RepairContext& context, const Closure& closure, Plan& plan);

}  // namespace wheelsmith::repair
