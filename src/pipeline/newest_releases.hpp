#pragma once

#include "recipe/recipe.hpp"
#include "toolchain/provisioner.hpp"

namespace wheelsmith::pipeline {

/// Asks the recipe's indexes for the axes that it gives as "newest N". Throws Error if they have no such
/// release.
std::vector<recipe::Axis> newest_releases(const recipe::Recipe& recipe,
                                          const toolchain::Provisioner& provisioner);

}  // namespace wheelsmith::pipeline
