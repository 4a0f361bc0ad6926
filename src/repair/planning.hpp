#pragma once

#include "repair/context.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Throws Rejected if the wheel cannot be repaired. It notes in the context what it bundles in place of the
/// host's.
Plan make_plan(RepairContext& context, LibraryFiles& files);

}  // namespace wheelsmith::repair
