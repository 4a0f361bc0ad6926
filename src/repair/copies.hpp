#pragma once

#include <map>
#include <string>

#include "repair/context.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// For each redundant library, the one that stands in for it; both as installed paths.
using Copies = std::map<std::string, std::string>;

/// Wheels have no links, so libf.so, libf.so.1 and libf.so.1.2 arrive as three files, or as links that no
/// installer makes. This removes all but one from the plan.
Copies fold_copies(const RepairContext& context, Plan& plan);

}  // namespace wheelsmith::repair
