#pragma once

#include "wheel/link_model.hpp"

// Why a scope may fail to load although all of its libraries and symbols are found. Each function returns a
// phrase about the file that is opened, which is empty if all is well.
namespace wheelsmith::wheel {

/// Reports files that need more static thread-local storage than the loader keeps, or a stricter alignment.
std::string static_tls_obstacle(const LoadScope& scope, policy::LinuxTag::Libc libc);
/// Reports a file of a kind that glibc's dlopen refuses.
std::string dlopen_obstacle(const LoadScope& scope, policy::LinuxTag::Libc libc);
/// Reports a file that is named like a module, if nothing in its scope has that module's init function.
std::string init_function_obstacle(const LoadScope& scope);

}  // namespace wheelsmith::wheel
