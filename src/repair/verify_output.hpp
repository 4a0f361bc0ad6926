#pragma once

#include "repair/context.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Throws Rejected if the library that a link leads to lacks a symbol version that is needed of it.
void require_versions(const elf::Link& link);
/// Goes by the written bytes alone, with none of the build machine's libraries in sight. Throws Rejected.
void require_loadable(const wheel::Facts& output, const RepairContext& context, const Plan& plan);

}  // namespace wheelsmith::repair
