#pragma once

#include "repair/context.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Plans the changes to binaries that are made only on request: stripping, and fixing linker mistakes.
void plan_elf_fixups(const RepairContext& context, Plan& plan);

}  // namespace wheelsmith::repair
