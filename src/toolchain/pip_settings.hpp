#pragma once

#include <string>

#include "base/lists.hpp"

namespace wheelsmith::toolchain {

/// Changes with the user's settings that decide where pip looks and what it takes, logins aside. It also
/// changes with the packages in the local folders among them, and with the local files that `requirements`
/// name. The files of `project` do not count, since a build may deliver into such a folder.
std::string pip_index_settings(const Strings& requirements = {}, const std::string& project = "");

}  // namespace wheelsmith::toolchain
