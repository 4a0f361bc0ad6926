#pragma once

#include <set>

#include "policy/policy.hpp"
#include "wheel/facts.hpp"

// `split` moves what a variant's wheels share into a wheel of the project NAME-libs, at the same paths.
namespace wheelsmith::wheel {

/// Returns the libraries that are the same in all the wheels and do not depend on Python, with their data.
/// For a single wheel it returns only the bundled ones, since nothing shows that the project's own are the
/// same elsewhere.
std::set<std::string> shared_members(const std::vector<const Facts*>& wheels, const policy::Policy& policy);

/// Returns the version of NAME-libs that a wheel requires, or nothing if it was not split.
std::optional<pep::Version> pinned_libraries(const pep::WheelName& name, const Strings& requirements);
std::optional<pep::Version> pinned_libraries(const Facts& facts);
/// Whether `other` is the wheel of shared libraries that a wheel with that pin gets.
bool holds_libraries_of(const pep::WheelName& name, const pep::Version& pin, const pep::WheelName& other,
                        const policy::Platforms& platforms);
/// Returns the one of `others` that has the shared libraries of `wheel`, or null.
const Facts* libraries_among(const std::vector<const Facts*>& others, const Facts& wheel);
/// Returns the wheel of shared libraries that lies in the same folder, if there is one.
Paths libraries_beside(const fs::path& wheel, const policy::Platforms& platforms);

}  // namespace wheelsmith::wheel
