#pragma once

// What users lose by an upgrade. `diff` shows it, `audit --baseline` reports it, and the release gate refuses
// it. Each of the project's libraries must keep its GPUs, or hand them to a new library named after it.

#include "compare/profile.hpp"

namespace wheelsmith::compare {

/// Returns the GPUs that the old wheel has code for, and none of the new ones has: "sm_80", "later GPUs
/// (PTX)", or "sm_80 in frame/_C" if only that library lost it. It is empty if a new wheel's shared libraries
/// are unread.
Strings lost_gpus(const Profile& older, const Profiles& newer, const policy::Gpus& gpus);
/// Returns the GPUs that had machine code, and must now compile PTX when they first run the wheel.
Strings gpus_left_with_ptx(const Profile& older, const Profile& newer, const policy::Gpus& gpus);

/// Returns the Pythons that no new wheel serves, by system.
std::map<std::string, std::vector<pep::Python>> lost_pythons(const Profiles& older, const Profiles& newer,
                                                             const policy::Policy& policy);
/// Returns the Pythons that a wheel serves. Where its tags have no end, only those that exist today count.
std::vector<pep::Python> pythons_served(const Profile& wheel, const policy::Policy& policy);

/// Returns the extension modules and kinds of files that are gone, and have not moved.
Strings lost_contents(const Profile& older, const Profile& newer);

}  // namespace wheelsmith::compare
