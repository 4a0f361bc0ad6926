#pragma once

#include "toolchain/provisioner.hpp"

// Debian's ROCm needs a new glibc. So its required symbol versions are lowered, and libwheelsmith_stand_in.so
// supplies the functions that the old glibc lacks. Wheels then bundle a newer libstdc++ under a private name,
// for which auditwheel gives them a newer tag than they need.
namespace wheelsmith::toolchain {

/// Libraries that were built against a new glibc, and are to run on an old one.
struct Backport {
  Paths libraries;
  policy::LibcVersion glibc;
  /// Where the library goes that supplies what the old glibc lacks.
  fs::path support_library;
  /// It must lead to the support library and to all else that they need.
  Strings rpath;
};

/// Edits the libraries in place, and then has that glibc's own loader resolve every symbol of each. Throws
/// Error, naming the symbols, if one is left over.
void backport(const Backport& job, const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
