#pragma once

#include "gpu/target.hpp"
#include "toolchain/provisioner.hpp"

// With ccache, a key is the preprocessed source, the options and the contents of the compiler. It holds no
// path, inode or time of the cache, so objects are found again after the cache is copied or moved. The keys
// of sccache hold the cell's paths. Its server starts outside the build, so that steps do not get the
// credentials of its store.
namespace wheelsmith::toolchain {

/// The wrappers run the program that this variable names. Its path is not in them, so that machines with
/// different copies of it have the same toolchain, and share their objects.
constexpr const char* compiler_cache_variable = "WHEELSMITH_COMPILER_CACHE_PROGRAM";

/// Returns sccache if $WHEELSMITH_COMPILER_CACHE asks for it and it fits, and starts its server. Otherwise it
/// returns the user's ccache if that fits, and else conda-forge's.
Tool find_compiler_cache(gpu::Family family, const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
