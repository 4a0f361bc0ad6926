#pragma once

#include <string>

#include "toolchain/provisioner.hpp"

namespace wheelsmith::toolchain {

struct CompilerWanted {
  policy::LinuxTag platform;
  /// A limit that nvcc sets; 0 for none.
  std::uint64_t newest_gcc = 0;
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

/// $CXX or g++ if it makes binaries for the platform; else conda-forge's gcc with an old sysroot.
Compiler find_compiler(const CompilerWanted& wanted, const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
