#pragma once

#include "repair/closure.hpp"
#include "repair/plan.hpp"

// If any library of ROCm is a dependency, its core libraries become dependencies too, unless the user has
// chosen their modes one by one. A requirement that belongs to an extra is not removed for bundling.
namespace wheelsmith::repair {

/// Whether the wheel's requirements install a vendor's wheel that has this library.
bool is_required_already(const RepairContext& context, const std::string& library);

/// Gives each link that another wheel is to serve its target, and makes the requirements agree: those wheels
/// are added, and those of runtimes that the user chose to bundle are removed.
void plan_dependencies(const RepairContext& context, HostLibraries& host, Closure& closure, Plan& plan);

}  // namespace wheelsmith::repair
