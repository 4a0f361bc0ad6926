#pragma once

#include "repair/closure.hpp"

namespace wheelsmith::repair {

/// Keeps the loader from merging a private copy's unique symbols with the original's. The files of the wheel
/// go on sharing one instance of each. It must come after the symbols to hide are chosen.
void plan_unique_symbols(const RepairContext& context, const Closure& closure, Plan& plan);

}  // namespace wheelsmith::repair
