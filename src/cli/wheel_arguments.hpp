#pragma once

#include "cli/command.hpp"
#include "compare/source.hpp"
#include "pipeline/planner.hpp"

// For the commands that work on wheels.
namespace wheelsmith::cli {

/// Each argument is a wheel or a folder of wheels. Throws Error for one that is missing or empty.
Paths find_wheels(const Strings& arguments);

enum class Takes : std::uint8_t { Wheels, WheelsAndSdists };
/// The same for what a command works on. It says what else is in a folder, and so is left alone.
Paths find_inputs(const Strings& arguments, Takes takes, const Context& context);

/// The given dependencies, with only the right wheel of shared libraries: the given one, or else the one
/// beside the wheel.
Paths with_shared_libraries(Paths given, const fs::path& wheel, const Context& context);

/// Each argument is a wheel, a folder of wheels, or an index, of which those that `newer` may follow are
/// taken.
compare::Sources find_earlier_wheels(const Strings& arguments, const compare::Sources& newer,
                                     const Context& context);
compare::Sources sources_on_disk(const Paths& wheels, const Context& context);

/// Returns null without -r.
std::unique_ptr<pipeline::Planner> planner_for(const RecipeOptions& recipe, const Context& context,
                                               std::optional<pipeline::Lock> lock = std::nullopt);

/// Returns the output whose settings a wheel gets. Throws Error if it is not clear which that is.
recipe::Output output_for(const fs::path& wheel, pipeline::Planner& planner);

}  // namespace wheelsmith::cli
