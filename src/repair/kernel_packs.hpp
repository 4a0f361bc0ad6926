#pragma once

#include "repair/context.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// The .kpack files that a bundled library needs for the context's targets, each with its place in the wheel.
/// `homes` are the folders that the library was found in. Throws Rejected if a target has no code.
std::vector<recipe::ExtraData> find_kernel_packs(const RepairContext& context, const Bundled& library,
                                                 const Paths& homes, Strings& notes);

}  // namespace wheelsmith::repair
