#pragma once

#include "audit/options.hpp"
#include "cli/command.hpp"
#include "pipeline/lockfile.hpp"

// For the commands that work on wheels.
namespace wheelsmith::cli {

/// Each argument is a wheel or a folder of wheels. Throws Error for one that is missing or empty.
Paths find_wheels(const Strings& arguments);

/// The cell of the recipe that would have made this wheel, by its local version, machine and Python.
/// Throws Error if there is none.
recipe::Cell cell_for_wheel(const fs::path& wheel, const RecipeOptions& recipe, const Context& context,
                            const pipeline::Lock* lock = nullptr);

/// What a cell expects of a wheel, its version included.
audit::Options audit_options_for(const fs::path& wheel, const recipe::Cell& cell, const Context& context);

}  // namespace wheelsmith::cli
