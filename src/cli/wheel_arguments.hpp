#pragma once

#include "cli/command.hpp"

// For the commands that work on wheels.
namespace wheelsmith::cli {

/// Each argument is a wheel or a folder of wheels. Throws Error for one that is missing or empty.
Paths find_wheels(const Strings& arguments);

/// The cell of the recipe that would have made this wheel, by its local version, machine and Python.
/// Throws Error if there is none.
recipe::Cell cell_for_wheel(const fs::path& wheel, const RecipeOptions& recipe, const Context& context);

}  // namespace wheelsmith::cli
