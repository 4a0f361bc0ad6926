#pragma once

#include "audit/options.hpp"
#include "cli/command.hpp"
#include "pipeline/lockfile.hpp"
#include "store/manifest.hpp"

// For the commands that work on wheels.
namespace wheelsmith::cli {

/// An empty one in place of a damaged one, which does not keep a wheel from being judged by a recipe.
store::Manifest manifest_if_sound(const fs::path& wheel);

/// Each argument is a wheel or a folder of wheels. Throws Error for one that is missing or empty.
Paths find_wheels(const Strings& arguments);

enum class Takes : std::uint8_t { Wheels, WheelsAndSdists };
/// The same for what a command works on. It says what else is in a folder, and so is left alone.
Paths find_inputs(const Strings& arguments, Takes takes, const Context& context);

/// The given dependencies, with only the right wheel of shared libraries: the given one, or else the one
/// beside the wheel.
Paths with_shared_libraries(Paths given, const fs::path& wheel, const Context& context);

/// The cells of the recipe that this wheel is for, by its local version, machine and Python: several for an
/// abi3 or pure wheel. Throws Error if there is none.
std::vector<recipe::Cell> cells_for_wheel(const fs::path& wheel, const RecipeOptions& recipe,
                                          const Context& context, const pipeline::Lock* lock = nullptr);
/// The first of those.
recipe::Cell cell_for_wheel(const fs::path& wheel, const RecipeOptions& recipe, const Context& context);
/// As cell_for_wheel, but the wheel of a variant that is not selected keeps its own cell, and so its channel.
recipe::Cell cell_for_release(const fs::path& wheel, const RecipeOptions& recipe, const Context& context);

/// What a cell expects of a wheel, its version included.
audit::Options audit_options_for(const fs::path& wheel, const recipe::Cell& cell, const Context& context);

}  // namespace wheelsmith::cli
