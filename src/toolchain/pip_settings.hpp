#pragma once

#include <string>

#include "base/lists.hpp"

namespace wheelsmith::toolchain {

/// Changes with the user's settings that decide where pip looks and what it takes, logins aside. It also
/// changes with the packages in the local folders among them, and with the local files that `requirements`
/// name. The files of `project` do not count, since a build may deliver into such a folder.
std::string pip_index_settings(const Strings& requirements = {}, const std::string& project = "");

/// Returns the value that the user has given an option such as "index-url", or nothing.
std::string pip_setting(std::string_view option);

/// Returns the variable or the file in which the user names indexes for uv, or nothing.
std::string place_of_uv_indexes();

}  // namespace wheelsmith::toolchain
