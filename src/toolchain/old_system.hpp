#pragma once

#include "toolchain/provisioner.hpp"

namespace wheelsmith::toolchain {

/// The system libraries of an old Linux.
struct OldSystem {
  policy::LibcVersion glibc;
  fs::path sysroot;
  fs::path loader;
  /// libstdc++ and libgcc_s of that age, and their gcc's version; empty if there are none for the machine.
  Paths cxx_runtime;
  std::string gcc;
};

/// The oldest glibc that is available, from this one on; empty if all are older.
policy::LibcVersion oldest_glibc_from(const policy::LibcVersion& version, const Provisioner& provisioner);
/// For a version that `oldest_glibc_from` gave.
OldSystem get_old_system(const policy::LibcVersion& glibc, const std::string& machine,
                         const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
