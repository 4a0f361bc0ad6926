#pragma once

#include <set>

#include "policy/policy.hpp"
#include "wheel/facts.hpp"

// `split` moves what a variant's wheels share into a wheel of the project NAME-libs, at the same paths.
namespace wheelsmith::wheel {

/// The libraries, with their data, that all the wheels have alike and that do not depend on Python. One wheel
/// alone cannot show that of the project's own libraries, so then only the bundled ones count.
std::set<std::string> shared_members(const std::vector<const Facts*>& wheels, const policy::Policy& policy);

/// The version of its shared libraries that a wheel requires; empty if it was not split.
std::optional<pep::Version> pinned_libraries(const pep::WheelName& name, const Strings& requirements);
std::optional<pep::Version> pinned_libraries(const Facts& facts);
/// Whether `other` is the wheel of shared libraries that a wheel with that pin gets.
bool holds_libraries_of(const pep::WheelName& name, const pep::Version& pin, const pep::WheelName& other,
                        const policy::Platforms& platforms);
/// Of some wheels, the one with the shared libraries of `wheel`; or null.
const Facts* libraries_among(const std::vector<const Facts*>& others, const Facts& wheel);
/// That wheel, if it is in the same folder; otherwise nothing.
Paths libraries_beside(const fs::path& wheel, const policy::Platforms& platforms);

}  // namespace wheelsmith::wheel
