#pragma once

#include <string>

#include "toolchain/provisioner.hpp"

namespace wheelsmith::toolchain {

/// The major versions that nvcc takes as its host compiler; 0 for no limit.
struct NewestCompilers {
  std::uint64_t gcc = 0;
  std::uint64_t clang = 0;
};

struct CompilerWanted {
  policy::LinuxTag platform;
  NewestCompilers newest;
  recipe::CompilerChoice choice;
};

/// A C and C++ compiler for the host code.
struct Compiler {
  Tool tool;  ///< Its path is that of the C++ compiler.
  fs::path c_compiler;
  /// Goes before "ar", "strip" and the like; empty if the ones on PATH will do.
  std::string binutils_prefix;
  fs::path sysroot;     ///< Empty for the system's own.
  fs::path gcc_folder;  ///< Where libgcc is.
  /// conda's gcc writes its own folder into every RPATH, unless it is given these specs.
  std::string specs;
  /// If its own libstdc++ is newer than the platform's, the linker script that takes its place; else empty.
  std::string libstdcxx_script;
};

/// $CXX or g++ if it makes binaries for the platform; else conda-forge's gcc with an old sysroot. A recipe
/// that chooses clang may get a gcc here, and `find_clang` then gives the clang that works on top of it.
Compiler find_compiler(const CompilerWanted& wanted, const Provisioner& provisioner);

/// The machine's own clang if it fits, else conda-forge's. Only the tool and the C compiler are set.
Compiler find_clang(const CompilerWanted& wanted, const Provisioner& provisioner);

/// The OpenMP runtime that the compiler links, under each of its names; empty if it has none.
Paths openmp_libraries(const Compiler& compiler);

}  // namespace wheelsmith::toolchain
