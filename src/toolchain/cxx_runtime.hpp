#pragma once

#include <string>

#include "toolchain/compiler.hpp"

namespace wheelsmith::toolchain {

/// The linker script that -lstdc++ has to find for the result to run on the platform. Empty if the
/// compiler's own libstdc++ will do.
std::string libstdcxx_script_for(const Compiler& compiler, const policy::LinuxTag& platform,
                                 const Provisioner& provisioner);

/// The linker's options that keep whatever is linked statically from being exported.
Strings options_that_hide_libstdcxx();

}  // namespace wheelsmith::toolchain
