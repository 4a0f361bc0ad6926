#pragma once

#include "repair/closure.hpp"
#include "repair/plan.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::repair {

/// Resolves the symbols of the wheel and of what it will bundle, before any edit, and notes in the plan what
/// limits the tag. Throws Rejected if a file is sure not to load.
void check_symbols(const RepairContext& context, const Closure& closure, Plan& plan);

/// Throws Rejected if the library that a link leads to lacks a symbol version that is needed of it.
wheel::LinkModel link_model_of(const RepairContext& context, const std::vector<elf::Object>& binaries,
                               const std::vector<elf::Link>& links,
                               const std::vector<elf::Object>& installed);

}  // namespace wheelsmith::repair
