#pragma once

#include "gpu/target.hpp"
#include "toolchain/provisioner.hpp"

namespace wheelsmith::toolchain {

/// The wrappers run the program that this variable names. Its path is not in them, so that machines with
/// different copies of it have the same toolchain, and share their objects.
constexpr const char* compiler_cache_variable = "WHEELSMITH_COMPILER_CACHE_PROGRAM";

/// Returns sccache if $WHEELSMITH_COMPILER_CACHE asks for it and it fits, and starts its server. Otherwise it
/// returns the user's ccache if that fits, and else conda-forge's.
Tool find_compiler_cache(gpu::Family family, const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
