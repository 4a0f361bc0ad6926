#pragma once

#include <string>

namespace wheelsmith::toolchain {

/// A fingerprint of the variables and files that tell pip where to find packages and which to take; empty if
/// there are none. Logins are left out, since a new password leads to the same packages.
std::string pip_index_settings();

}  // namespace wheelsmith::toolchain
