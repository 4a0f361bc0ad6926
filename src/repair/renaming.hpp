#pragma once

#include "repair/plan.hpp"
#include "wheel/facts.hpp"

namespace wheelsmith::repair {

/// Gives the wheel its new project name, if it has one among `names`, and makes its requirements follow
/// those names. The shared libraries of a renamed project are renamed with it.
void plan_names(const wheel::Facts& facts, const NewNames& names, Plan& plan);

/// Returns the new name of a project, or nothing.
std::string new_name_of(const std::string& project, const NewNames& names);

/// Returns the script that starts a program which a repair has moved.
std::string launcher_for(const std::string& project, const std::string& program);
/// Makes the launchers of a finished wheel find it under its new name.
void plan_launchers(const sys::File& wheel, const wheel::Facts& facts, Plan& plan);

}  // namespace wheelsmith::repair
